#include "workers/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/uuid.h"
#include "types/json.h"
#include "workers/interpreters.h"
#include "workers/programs.h"

namespace firn::workers {
namespace {

namespace fs = std::filesystem;

/// A procedure has only the timeout of its statement.
constexpr std::chrono::seconds kLongestBatch{180};

bool lies_under(const fs::path& path, const fs::path& folder) {
  const fs::path relative = fs::weakly_canonical(path).lexically_relative(fs::weakly_canonical(folder));
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

Worker::OwnFolder::OwnFolder() : path(fs::temp_directory_path() / ("firn-worker-" + random_uuid())) {
  fs::create_directory(path);
  fs::permissions(path, fs::perms::owner_all);
}

Worker::OwnFolder::~OwnFolder() {
  std::error_code left_to_the_system;
  fs::remove_all(path, left_to_the_system);
}

Worker::Worker(Code code, const fs::path& stages, const std::stop_token& stop) : code_(std::move(code)) {
  try {
    start(stages);
  } catch (const Process::Ended& cause) {
    throw code_.failure(fmt::format("The worker {}", cause.what()));
  } catch (const fs::filesystem_error& cause) {
    throw code_.failure(fmt::format("The worker's files could not be written: {}.", cause.code().message()));
  }
  ask(code_.text(), stop);
}

void Worker::start(const fs::path& stages) {
  for (const ProgramFile& file : program_files()) std::ofstream(folder() / file.name) << file.text;
  fs::create_directory(folder() / kImportsFolder);
  for (const Code::File& file : code_.imports)
    fs::copy_file(stages / kImportsFolder / file.digest, folder() / kImportsFolder / file.name);

  Interpreter interpreter = interpreter_of(code_.language);
  // A package that is installed from a project's own folder puts that on the path, and the data may lie in it.
  std::erase_if(interpreter.readable, [&](const fs::path& path) { return lies_under(stages, path); });
  const Confinement confinement(interpreter.readable, folder());
  Process::Command command{
      .environment = {"HOME=" + folder().string(), "TMPDIR=" + folder().string(), "LANG=C.UTF-8",
                      "TZ=" + code_.time_zone, "OPENSSL_CONF=/dev/null",
                      // Each thread of a numerical library would count against the limit on memory.
                      "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MALLOC_ARENA_MAX=2",
                      "SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SNOWFLAKE_DISABLE_MINICORE=true"},
      .folder = folder(),
      .confinement = &confinement};
  if (code_.language == sql::Language::Python) {
    command.arguments = {interpreter.program, "-E", "-s", "-B", "firn_worker.py"};
  } else {
    command.arguments = {interpreter.program, "--max-old-space-size=2048", "firn_worker.cjs"};
  }
  process_ = std::make_unique<Process>(command);
}

std::string Worker::ask(std::string request, const std::stop_token& stop) {
  const auto time_limit = code_.kind == Code::Kind::Procedure ? std::nullopt : std::optional(kLongestBatch);
  std::optional<std::string> reply;
  try {
    reply = json::parse(process_->exchange(std::move(request), stop, time_limit));
  } catch (const Process::Ended& cause) {
    throw code_.failure(fmt::format("The worker {}", cause.what()));
  }
  if (!reply) throw code_.failure("The worker sent a value that cannot be read.");
  // An error is an object's only member.
  if (reply->starts_with(R"({"error":)")) throw code_.failure(json::unquote(json::member(*reply, "error").value()));
  return *std::move(reply);
}

}  // namespace firn::workers
