// The operator's installations of Python and Node.js. FIRN_PYTHON and FIRN_NODE name their programs, which are
// otherwise `python3` and `node` on the PATH.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sql/language.h"

namespace firn::workers {

struct Interpreter {
  std::filesystem::path program;
  /// The files and folders that it needs to run, with its packages.
  std::vector<std::filesystem::path> readable;
};

struct PythonPackage {
  std::string name, version, runtime_version;
};

/// Runs the interpreter to ask it, once in the life of the process. Throws Process::Ended if there is none.
const Interpreter& interpreter_of(sql::Language language);
/// Throws an Error if there is no Python.
std::vector<PythonPackage> python_packages();

}  // namespace firn::workers
