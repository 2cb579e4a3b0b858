#pragma once

#include "workers/code.h"
#include "workers/process.h"

namespace firn::workers {

/// The folder, within that of the stages, in which each imported file is named by its digest.
inline constexpr const char* kImportsFolder = "imports";

/// A confined interpreter that has loaded one function or procedure, and so never holds two owners' code. Each message
/// is a line of JSON, and programs/ has the other end.
class Worker {
 public:
  /// `stages` is the data directory's folder of stages. Throws if the code cannot be confined or loaded.
  Worker(Code code, const std::filesystem::path& stages, const std::stop_token& stop);

  [[nodiscard]] const Code& code() const { return code_; }
  /// The only place where the code can write. It is removed with the worker.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path; }
  [[nodiscard]] bool is_idle() const { return process_->is_idle(); }

  /// Returns the reply as canonical JSON. Throws if that reports an error, or none comes.
  std::string ask(std::string request, const std::stop_token& stop);

 private:
  struct OwnFolder {
    OwnFolder();
    ~OwnFolder();
    OwnFolder(const OwnFolder&) = delete;
    OwnFolder& operator=(const OwnFolder&) = delete;

    std::filesystem::path path;
  };

  void start(const std::filesystem::path& stages);

  Code code_;
  OwnFolder folder_;
  std::unique_ptr<Process> process_;
};

}  // namespace firn::workers
