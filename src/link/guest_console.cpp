#include "link/guest_console.h"

namespace firn::link {

void GuestConsole::deliver(Reply reply) {
  const std::scoped_lock lock(mutex_);
  reply_ = std::move(reply);
  replied_.notify_all();
}

void GuestConsole::hang_up() {
  const std::scoped_lock lock(mutex_);
  hung_up_ = true;
  replied_.notify_all();
}

void GuestConsole::tell(const Message& message) {
  if (!link_.send(message)) throw cancelled_error();
}

Reply GuestConsole::ask(const Message& question) {
  tell(question);
  std::unique_lock lock(mutex_);
  replied_.wait(lock, [&] { return reply_ || hung_up_; });
  std::optional<Reply> reply = std::exchange(reply_, std::nullopt);
  if (!reply) throw cancelled_error();
  if (reply->failure) throw reply->failure->error();
  return *std::move(reply);
}

void GuestConsole::print(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += kPieceBytes) tell(Print{std::string(text.substr(at, kPieceBytes))});
}

void GuestConsole::note(std::string_view text) { tell(Print{std::string(text), true}); }

Watch GuestConsole::step(const std::string& label) {
  if (!shows_progress_) return {stop_};
  tell(Step{label});
  return {stop_, [this](double share) { link_.send(Progress{static_cast<int>(share * 1000)}); }};
}

std::vector<std::string> GuestConsole::find(const std::string& pattern) { return ask(Find{pattern}).paths; }

std::int64_t GuestConsole::size(const std::string& path) { return ask(Measure{path}).size; }

std::unique_ptr<std::istream> GuestConsole::open(const std::string& path) {
  return stream_of([this, next = Read{path}]() mutable {
    std::string bytes = ask(next).bytes;
    next.offset += std::ssize(bytes);
    return bytes;
  });
}

void GuestConsole::save(const std::string& folder, const std::string& name, std::istream& content) {
  tell(Save{folder, name});
  std::string piece(kPieceBytes, '\0');
  while (content.read(piece.data(), std::ssize(piece)) || content.gcount() > 0)
    tell(Piece{piece.substr(0, static_cast<std::size_t>(content.gcount()))});
  ask(Piece{});
  if (content.bad()) throw Error(errc::kResource, "Cannot read the staged file '" + name + "' to its end.");
}

}  // namespace firn::link
