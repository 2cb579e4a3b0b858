// How a command (the guest) talks to the Firn that does its work (the host). An HTTP upgrade opens the link. The guest
// then sends an Opening and pieces of Work. While the host works on one, it may use the guest's console; it ends each
// with Finished.
#pragma once

#include <functional>
#include <istream>
#include <mutex>

#include "base/error.h"
#include "cli/work.h"
#include "net/socket.h"

namespace firn::cli::link {

/// Its number changes with any of the messages.
inline constexpr std::string_view kProtocol = "firn-command/2";
/// In the data directory.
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

// From the guest.
struct Cancel {};
/// To Find, Measure, Read or Save.
struct Reply {
  std::optional<Failure> failure;
  std::vector<std::string> paths;
  std::int64_t size = 0;
  std::string bytes;
};

// From the host.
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
/// At most kPieceBytes, and none at the end of the file.
struct Read {
  std::string path;
  std::int64_t offset = 0;
};
/// Pieces follow, of which the last is empty.
struct Save {
  std::string folder, name;
};
struct Piece {
  std::string bytes;
};
struct Finished {
  std::optional<Failure> failure;
  Answer answer;
  Standing standing;
};
/// The host's last word. Whatever it has not answered, it has not started.
struct Goodbye {};

using Message = std::variant<Opening, Work, Cancel, Reply, Print, Step, Progress, Find, Measure, Read, Save, Piece,
                             Finished, Goodbye>;

/// Any thread may send, and one may receive.
class Link {
 public:
  explicit Link(net::Channel& channel) : channel_(channel) {}

  /// Returns false if the other end is gone.
  bool send(const Message& message);
  /// Empty once the deadline passes or the link is closed. A malformed or oversized message closes it.
  std::optional<Message> receive(net::Deadline deadline = net::Deadline::max());
  [[nodiscard]] bool is_closed() const { return closed_; }

 private:
  net::Channel& channel_;
  std::mutex sending_;
  std::string pending_;
  bool closed_ = false;
};

/// Reads what `next` gives, up to an empty piece. What that throws passes through.
std::unique_ptr<std::istream> stream_of(std::function<std::string()> next);

}  // namespace firn::cli::link
