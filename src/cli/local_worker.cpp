#include "cli/local_worker.h"

#include "cli/output.h"
#include "execution/settings.h"

namespace firn::cli {

void RequestContext::print(const execution::Result& result) const {
  print_result(result, session_options.format, [this](std::string_view text) { console.print(text); });
}

LocalWorker::LocalWorker(session::Instance& instance, SessionOptions session_options, std::shared_ptr<Console> console,
                         bool own_console)
    : session_options_(std::move(session_options)),
      console_(std::move(console)),
      own_console_(own_console),
      session_(instance, session_options_.context, console_) {
  for (const auto& [name, value] : session_options_.parameters) session_.set_parameter(name, value);
  if (session_options_.needs_scheduler) instance.start_scheduler();
}

Answer carry_out(const RequestContext& ctx, const introspection::HealthQuestion& question) {
  return {.health = introspection::health_of(ctx.session.state(), question)};
}

Answer carry_out(const RequestContext& ctx, const introspection::Proposal& proposal) {
  return {.survey = introspection::survey(ctx.session.state(), proposal)};
}

Answer LocalWorker::perform(const Request& request) {
  const RequestContext ctx{session_, *console_, session_options_, own_console_};
  return std::visit([&](const auto& piece) { return carry_out(ctx, piece); }, request);
}

SessionSnapshot LocalWorker::snapshot() const {
  return {session_.context(), session_.settings()->parameters.of_session(), session_.in_transaction(),
          session_.is_replaceable()};
}

std::unique_ptr<Worker> open_guest_worker(session::Instance& instance, const SessionOptions& session_options,
                                          std::shared_ptr<Console> console) {
  return std::make_unique<LocalWorker>(instance, session_options, std::move(console), false);
}

}  // namespace firn::cli
