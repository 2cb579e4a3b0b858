// Carries out commands' requests in the process that holds the data.
#pragma once

#include <memory>

#include "cli/options.h"
#include "session/session.h"

namespace firn::cli {

/// What a request is carried out with.
struct RequestContext {
  session::Session& session;
  Console& console;
  const SessionOptions& session_options;
  /// Whether the console is this process's own, so that the engine can read its files where they are.
  bool own_console = false;

  void print(const execution::Result& result) const;
};

/// Carries out requests on an instance in this process.
class LocalWorker final : public Worker {
 public:
  LocalWorker(session::Instance& instance, SessionOptions session_options, std::shared_ptr<Console> console,
              bool own_console);

  Answer perform(const Request& request) override;
  [[nodiscard]] SessionSnapshot snapshot() const override;

 private:
  SessionOptions session_options_;
  std::shared_ptr<Console> console_;
  bool own_console_;
  session::Session session_;
};

/// Opens a LocalWorker for a command in another process. Every link::Host is given this function.
std::unique_ptr<Worker> open_guest_worker(session::Instance& instance, const SessionOptions& session_options,
                                          std::shared_ptr<Console> console);

Answer carry_out(const RequestContext& ctx, const introspection::HealthQuestion& question);
Answer carry_out(const RequestContext& ctx, const introspection::Proposal& proposal);
// Each of these is defined in the file of its command.
Answer carry_out(const RequestContext& ctx, const RunStatement& statement);
Answer carry_out(const RequestContext& ctx, const LoadRequest& request);
Answer carry_out(const RequestContext& ctx, const VerifyTables& request);
Answer carry_out(const RequestContext& ctx, const BackUp& request);
Answer carry_out(const RequestContext& ctx, const TailTable& request);
/// Answers with the keywords, functions and catalog names that start with the word, sorted, and in lower case if the
/// word is. After a dot, only catalog names count.
Answer carry_out(const RequestContext& ctx, const CompleteWord& request);

}  // namespace firn::cli
