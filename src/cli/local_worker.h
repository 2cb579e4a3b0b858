#pragma once

#include <memory>

#include "cli/work.h"
#include "session/session.h"

namespace firn::cli {

/// What a piece of work is done with.
struct Workplace {
  session::Session& session;
  Console& console;
  const Opening& opening;
  /// Whether the console is this process's own, so that the engine can read its files where they are.
  bool own_console = false;

  void print(const execution::Result& result) const;
};

/// Works on an instance in this process.
class LocalWorker final : public Worker {
 public:
  LocalWorker(session::Instance& instance, Opening opening, std::shared_ptr<Console> console, bool own_console);

  Answer perform(const Work& work) override;
  [[nodiscard]] Standing standing() const override;

 private:
  Opening opening_;
  std::shared_ptr<Console> console_;
  bool own_console_;
  session::Session session_;
};

Answer carry_out(const Workplace& place, const introspection::HealthQuestion& question);
Answer carry_out(const Workplace& place, const introspection::Proposal& proposal);
// Each in the file of its command.
Answer carry_out(const Workplace& place, const RunStatement& statement);
Answer carry_out(const Workplace& place, const LoadRequest& request);
Answer carry_out(const Workplace& place, const VerifyTables& request);
Answer carry_out(const Workplace& place, const BackUp& request);
/// The keywords, functions and catalog names that start with the word, sorted, and in lower case if it is.
/// After a dot, only catalog names.
Answer carry_out(const Workplace& place, const CompleteWord& request);

}  // namespace firn::cli
