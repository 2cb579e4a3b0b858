#include "link/remote_worker.h"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "files/folder.h"
#include "sql/parser.h"

namespace firn::link {
namespace {

SessionLost broken() {
  return SessionLost("The connection to the running Firn broke, so it is not known whether this took effect.");
}

/// Whether a statement is a PUT or a GET of this local path.
bool transfers(std::string_view text, sql::FileCommand::Verb verb, const std::string& local) {
  const std::vector<sql::PipeStep> steps = sql::pipe_steps(text);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const sql::Statement statement =
        sql::parse_statement(steps[i].text, [](const sql::Identifier&) { return "x"; }, {.piped = i});
    const auto* command = std::get_if<sql::FileCommand>(&statement.node);
    const auto* inner = std::get_if<sql::ExecuteImmediate>(&statement.node);
    if (command != nullptr && command->verb == verb && command->local == local) return true;
    const sql::Literal* literal = inner != nullptr ? inner->text->literal(sql::Literal::Kind::String) : nullptr;
    if (literal != nullptr && transfers(literal->value, verb, local)) return true;
  }
  return false;
}

}  // namespace

/// Does what the host asks during one request. It touches no file but those that the request names.
class RemoteWorker::Callbacks {
 public:
  Callbacks(Link& link, Console& console, const Request& request)
      : link_(link), console_(console), is_tail_(std::holds_alternative<TailTable>(request)) {
    if (const auto* statement = std::get_if<RunStatement>(&request)) sql_ = statement->sql;
    if (const auto* load = std::get_if<LoadRequest>(&request)) {
      for (const auto& file : load->files) readable_.insert(file.path);
    }
    if (const auto* backup = std::get_if<BackUp>(&request)) backup_folder_ = backup->folder;
  }

  // Each text is held until the next message, so that a whole result is never followed by doubt that it took effect.
  // A tail has no effect, and its next message may be long in coming.
  void operator()(const Print& print) {
    unprinted_ = print;
    if (is_tail_) flush();
  }
  void flush() {
    const std::optional<Print> print = std::exchange(unprinted_, std::nullopt);
    if (!print) return;
    watch_ = {};
    print->is_note ? console_.note(print->text) : console_.print(print->text);
  }
  void operator()(const Step& step) { watch_ = console_.step(step.label); }
  void operator()(const Progress& progress) const {
    if (watch_.progress) watch_.progress(progress.thousandths / 1000.0);
  }
  void operator()(const Find& find) {
    reply([&](Reply& reply) {
      require(transfers(sql_, sql::FileCommand::Verb::Put, find.pattern), find.pattern);
      reply.paths = console_.find(find.pattern);
      readable_.insert(reply.paths.begin(), reply.paths.end());
    });
  }
  void operator()(const Measure& measure) {
    reply([&](Reply& reply) {
      require(readable_.contains(measure.path), measure.path);
      reply.size = console_.size(measure.path);
    });
  }
  void operator()(const Read& read) {
    reply([&](Reply& reply) {
      require(readable_.contains(read.path), read.path);
      const std::unique_ptr<std::istream> file = console_.open(read.path);
      reply.bytes.resize(kPieceBytes);
      file->seekg(read.offset).read(reply.bytes.data(), std::ssize(reply.bytes));
      if (file->bad()) throw Error(errc::kResource, fmt::format("Cannot read '{}' to its end.", read.path));
      reply.bytes.resize(static_cast<std::size_t>(file->gcount()));
    });
  }
  void operator()(const Save& save) {
    const std::unique_ptr<std::istream> content = stream_of([this] { return next_piece(); });
    Reply outcome = attempt([&](Reply&) {
      require(may_save(save), save.name);
      console_.save(save.folder, save.name, *content);
    });
    if (content->good()) content->ignore(std::numeric_limits<std::streamsize>::max());
    link_.send(outcome);
  }
  void operator()(const auto& /*out_of_place*/) const { throw broken(); }

 private:
  [[nodiscard]] bool may_save(const Save& save) const {
    if (backup_folder_) return save.folder == backup_folder_ && files::checked_name(save.name) == save.name;
    return transfers(sql_, sql::FileCommand::Verb::Get, save.folder) && save.name.find('/') == std::string::npos;
  }

  static void require(bool named, const std::string& path) {
    if (!named) throw Error(errc::kInvalidValue, fmt::format("The statement does not name the file '{}'.", path));
  }

  static Reply attempt(const std::function<void(Reply&)>& action) {
    Reply outcome;
    try {
      action(outcome);
    } catch (const Error& error) {
      return {Failure::of(error)};
    }
    return outcome;
  }
  void reply(const std::function<void(Reply&)>& action) { link_.send(attempt(action)); }

  std::string next_piece() {
    std::optional<Message> message = link_.receive();
    auto* piece = message ? std::get_if<Piece>(&*message) : nullptr;
    if (piece == nullptr) throw broken();
    return std::move(piece->bytes);
  }

  Link& link_;
  Console& console_;
  bool is_tail_;
  std::string_view sql_;
  std::set<std::string> readable_;
  std::optional<std::string> backup_folder_;
  Watch watch_;
  std::optional<Print> unprinted_;
};

RemoteWorker::RemoteWorker(std::unique_ptr<net::Channel> channel, const SessionOptions& session_options,
                           Console& console)
    : channel_(std::move(channel)), link_(*channel_), console_(console) {
  Callbacks callbacks(link_, console_, VerifyTables{});
  try {
    exchange(session_options, callbacks);
  } catch (const SessionLost&) {
    throw HostClosed();
  }
}

Answer RemoteWorker::perform(const Request& request) {
  Callbacks callbacks(link_, console_, request);
  return exchange(request, callbacks);
}

Answer RemoteWorker::exchange(const Message& request, Callbacks& callbacks) {
  host_closed_ = host_closed_ || !link_.send(request);
  if (host_closed_) throw HostClosed();
  const bool is_cancellable = std::holds_alternative<Request>(request);
  const std::stop_callback cancel(is_cancellable ? console_.step("Running").stop : std::stop_token(),
                                  [this] { link_.send(Cancel{}); });
  while (const std::optional<Message> message = link_.receive()) {
    callbacks.flush();
    if (const auto* finished = std::get_if<Finished>(&*message)) {
      snapshot_ = finished->snapshot;
      if (finished->failure) throw finished->failure->error();
      return finished->answer;
    }
    host_closed_ = std::holds_alternative<Goodbye>(*message);
    if (host_closed_) throw HostClosed();
    std::visit(callbacks, *message);
  }
  throw broken();
}

bool RemoteWorker::is_host_closed() {
  host_closed_ =
      host_closed_ || link_.receive(net::SteadyClock::now() + std::chrono::milliseconds(1)) || link_.is_closed();
  return host_closed_;
}

}  // namespace firn::link
