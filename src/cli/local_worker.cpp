#include "cli/local_worker.h"

#include "cli/output.h"
#include "execution/settings.h"

namespace firn::cli {

void Workplace::print(const execution::Result& result) const {
  print_result(result, opening.format, [this](std::string_view text) { console.print(text); });
}

LocalWorker::LocalWorker(session::Instance& instance, Opening opening, std::shared_ptr<Console> console,
                         bool own_console)
    : opening_(std::move(opening)),
      console_(std::move(console)),
      own_console_(own_console),
      session_(instance, opening_.context, console_) {
  for (const auto& [name, value] : opening_.parameters) session_.set_parameter(name, value);
  if (opening_.needs_scheduler) instance.start_scheduler();
}

Answer carry_out(const Workplace& place, const introspection::HealthQuestion& question) {
  return {.health = introspection::health_of(place.session.state(), question)};
}

Answer carry_out(const Workplace& place, const introspection::Proposal& proposal) {
  return {.survey = introspection::survey(place.session.state(), proposal)};
}

Answer LocalWorker::perform(const Work& work) {
  const Workplace place{session_, *console_, opening_, own_console_};
  return std::visit([&](const auto& piece) { return carry_out(place, piece); }, work);
}

Standing LocalWorker::standing() const {
  return {session_.context(), session_.settings()->parameters.of_session(), session_.in_transaction(),
          session_.is_replaceable()};
}

}  // namespace firn::cli
