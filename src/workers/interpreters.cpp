#include "workers/interpreters.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.h"
#include "base/words.h"
#include "types/json.h"
#include "workers/process.h"

namespace firn::workers {
namespace {

/// Shared libraries, and what the C library reads to find them and to tell the time.
constexpr std::string_view kSystemFiles =
    "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/nodejs /usr/share/zoneinfo /etc/ld.so.cache "
    "/etc/localtime /etc/mime.types /etc/os-release /dev/random /dev/urandom";

// Each of these lists the program, and then what it reads.
constexpr const char* kPythonPaths =
    "[sys.executable, os.path.realpath(sys.executable), sys.prefix + '/pyvenv.cfg', sys.prefix + '/lib', "
    "sys.base_prefix + '/lib', *sys.path]";
constexpr const char* kNodePaths = "[process.execPath, path.join(process.execPath, '../../lib')]";

constexpr const char* kPythonPackages =
    "[[d.name.lower(), d.version, '%d.%d' % sys.version_info[:2]] "
    "for d in __import__('importlib.metadata').metadata.distributions()]";

/// Has the interpreter evaluate an expression, and returns its value as JSON. It runs none of a user's code.
std::string ask_interpreter(sql::Language language, std::string_view expression) {
  constexpr std::chrono::seconds kTimeLimit{60};
  const bool is_python = language == sql::Language::Python;
  const char* variable = is_python ? "FIRN_PYTHON" : "FIRN_NODE";
  const char* named = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  const char* usual = is_python ? "python3" : "node";
  Process::Command command{.arguments = {"/usr/bin/env", named != nullptr ? named : usual}, .folder = "."};
  if (is_python) {
    command.arguments.insert(
        command.arguments.end(),
        {"-I", "-c",
         fmt::format("import json, os, sys; print(json.dumps({}), file=open(3, 'w'), flush=True)", expression)});
  } else {
    command.arguments.insert(command.arguments.end(),
                             {"-e", fmt::format("fs.writeSync(3, JSON.stringify({}) + '\\n')", expression)});
  }
  for (char** each = environ; *each != nullptr; ++each) command.environment.emplace_back(*each);
  try {
    return json::parse(Process(command).exchange("", {}, kTimeLimit)).value();
  } catch (const Process::Ended& cause) {
    throw Process::Ended(fmt::format("needs '{}', or another that the variable {} names. It {}", command.arguments[1],
                                     variable, cause.what()));
  }
}

Interpreter find_interpreter(sql::Language language, std::string_view paths) {
  const std::string answer = ask_interpreter(language, paths);
  Interpreter found;
  for (const std::string_view path : json::elements(answer)) found.readable.emplace_back(json::unquote(path));
  found.program = found.readable.at(0);
  for (const std::string_view path : split_words(kSystemFiles)) found.readable.emplace_back(path);
  return found;
}

}  // namespace

const Interpreter& interpreter_of(sql::Language language) {
  if (language == sql::Language::Python) {
    static const Interpreter kPython = find_interpreter(language, kPythonPaths);
    return kPython;
  }
  static const Interpreter kNode = find_interpreter(language, kNodePaths);
  return kNode;
}

std::vector<PythonPackage> python_packages() {
  std::string answer;
  try {
    answer = ask_interpreter(sql::Language::Python, kPythonPackages);
  } catch (const Process::Ended& cause) {
    throw Error(errc::kPythonFailed, fmt::format("The list of packages {}", cause.what()));
  }
  std::vector<PythonPackage> packages;
  for (const std::string_view each : json::elements(answer)) {
    const std::vector<std::string_view> parts = json::elements(each);
    packages.push_back({json::unquote(parts.at(0)), json::unquote(parts.at(1)), json::unquote(parts.at(2))});
  }
  return packages;
}

}  // namespace firn::workers
