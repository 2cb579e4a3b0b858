// How a command (the guest) talks to the Firn that holds the data (the host). An HTTP upgrade opens the link. The guest
// then sends SessionOptions, and one Request at a time. While the host carries one out, it may use the guest's console.
// It ends each with Finished.
#pragma once

#include <functional>
#include <istream>
#include <mutex>

#include "base/error.h"
#include "link/request.h"
#include "net/socket.h"

namespace firn::link {

/// The protocol's number must change whenever any of the messages does.
inline constexpr std::string_view kProtocol = "firn-command/3";
/// The name of the host's Unix socket in the data directory.
inline constexpr const char* kSocketName = "SOCKET";
inline constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;

/// A command that has paused this long is not in the middle of a script.
inline constexpr std::chrono::seconds kPause{1};

struct Failure {
  int number = 0;
  std::string sqlstate, message;
  std::optional<Location> location;

  static Failure of(const Error& error);
  [[nodiscard]] Error error() const;
};

// The guest sends these messages.
struct Cancel {};
/// The guest's answer to Find, Measure, Read or Save.
struct Reply {
  std::optional<Failure> failure;
  std::vector<std::string> paths;
  std::int64_t size = 0;
  std::string bytes;
};

// The host sends these messages.
struct Print {
  std::string text;
  bool is_note = false;
};
struct Step {
  std::string label;
};
struct Progress {
  int thousandths = 0;
};
struct Find {
  std::string pattern;
};
struct Measure {
  std::string path;
};
/// Asks for at most kPieceBytes of a file. The reply has no bytes at the end of the file.
struct Read {
  std::string path;
  std::int64_t offset = 0;
};
/// Asks the guest to save a file. Piece messages follow, of which the last is empty.
struct Save {
  std::string folder, name;
};
struct Piece {
  std::string bytes;
};
struct Finished {
  std::optional<Failure> failure;
  Answer answer;
  SessionSnapshot snapshot;
};
/// The host's last message. It has not started any request that it has not answered.
struct Goodbye {};

using Message = std::variant<SessionOptions, Request, Cancel, Reply, Print, Step, Progress, Find, Measure, Read, Save,
                             Piece, Finished, Goodbye>;

/// Sends and receives messages on a channel. Any thread may send, and one may receive.
class Link {
 public:
  explicit Link(net::Channel& channel) : channel_(channel) {}

  /// Returns false if the other end is gone.
  bool send(const Message& message);
  /// Returns nothing once the deadline passes or the link is closed. A malformed or oversized message closes it.
  std::optional<Message> receive(net::Deadline deadline = net::Deadline::max());
  [[nodiscard]] bool is_closed() const { return closed_; }

 private:
  net::Channel& channel_;
  std::mutex sending_;
  std::string pending_;
  bool closed_ = false;
};

/// Returns a stream of the pieces that `next` gives, up to an empty one. Exceptions from `next` pass through.
std::unique_ptr<std::istream> stream_of(std::function<std::string()> next);

}  // namespace firn::link
