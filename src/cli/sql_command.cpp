// `firn sql`: it runs statements from arguments, files, a pipe or the interactive shell.
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "cli/attachment.h"
#include "cli/line_editor.h"
#include "cli/local_worker.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/supervisor.h"
#include "files/text_file.h"
#include "sql/splitter.h"

namespace firn::cli {
namespace {

/// Runs statements on one connection, and prints what each gives.
class Runner {
 public:
  explicit Runner(const Options& options) : options_(options), firn_(options) {}

  void run_script(const Script& script) {
    if (!script.is_file) {
      feed(script.text_or_path);
    } else {
      file_ = script.text_or_path;
      files::TextFile text(file_, options_.encoding);
      for (std::string line; !stopped() && text.read_line(line);) feed(line + '\n');
    }
    finish();
    file_.clear();
  }

  /// Reads no further ahead than the pipe has to offer, so that each statement runs as its `;` arrives.
  void run_standard_input() {
    firn_.keep_attached();
    std::string buffer(std::size_t{1} << 16, '\0');
    while (!stopped()) {
      const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
      if (size < 0) failed_ = true;
      if (size < 0) return;
      if (size == 0) break;
      feed(std::string_view(buffer).substr(0, static_cast<std::size_t>(size)));
    }
    finish();
  }

  void run_shell() {
    interactive_ = true;
    print_text("Firn " FIRN_VERSION ". End a statement with ; and leave with Ctrl-D. Tab completes names.\n");
    firn_.keep_attached();
    LineEditor editor(firn_);
    while (supervisor_.resume()) {
      const std::optional<std::string> entry = editor.read();
      if (!entry || !supervisor_.resume()) break;
      feed(*entry);
      finish();
    }
    failed_ = false;
  }

  [[nodiscard]] bool stopped() const {
    return supervisor_.interrupted() || (failed_ && !options_.keep_going && !interactive_);
  }

  Status end() {
    if (firn_.snapshot().in_transaction) fmt::print(stderr, "The open transaction was rolled back.\n");
    return failed_ || supervisor_.interrupted() ? Status::Failure : Status::Success;
  }

 private:
  void feed(std::string_view text) {
    for (const sql::StatementText& statement : splitter_.feed(text)) execute(statement);
  }

  void finish() {
    if (const std::optional<sql::StatementText> last = splitter_.finish()) execute(*last);
  }

  void execute(const sql::StatementText& statement) {
    if (stopped()) return;
    try {
      const Answer answer = firn_.perform(RunStatement{statement.text});
      if (interactive_) print_text(answer.summary + "\n\n");
    } catch (const SessionLost&) {
      throw;  // Later statements may depend on the lost session's state.
    } catch (const Error& error) {
      failed_ = true;
      print_error(placed(error, statement), options_.format);
    }
  }

  [[nodiscard]] Error placed(const Error& error, const sql::StatementText& statement) const {
    if (file_.empty()) return error;
    const int line = statement.line + error.location().value_or(Location{}).line - 1;
    return {error.code(), fmt::format("{}\nin file {}, line {}", error.what(), file_, line), error.location()};
  }

  const Options& options_;
  Attachment firn_;
  Supervisor& supervisor_ = firn_.supervisor();
  sql::Splitter splitter_;
  std::string file_;
  bool interactive_ = false;
  bool failed_ = false;
};

}  // namespace

Answer carry_out(const RequestContext& ctx, const RunStatement& statement) {
  const auto start = std::chrono::steady_clock::now();
  const execution::ResultRef result = ctx.session.execute(statement.sql, ctx.console.step("Running"));
  const std::string elapsed = duration_text(std::chrono::steady_clock::now() - start);
  if (statement.prints) ctx.print(*result);
  const bool counts = result->kind == execution::Result::Kind::Query;
  return {.summary = fmt::format("{} in {}", counts ? count_text(std::ssize(result->rows), "row") : "Done", elapsed)};
}

Status run_sql(const Options& options, const std::vector<Script>& scripts) {
  Runner runner(options);
  for (const Script& script : scripts) {
    if (!runner.stopped()) runner.run_script(script);
  }
  if (scripts.empty() && isatty(STDIN_FILENO) != 0) {
    runner.run_shell();
  } else if (scripts.empty()) {
    runner.run_standard_input();
  }
  return runner.end();
}

}  // namespace firn::cli
