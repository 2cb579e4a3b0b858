// Sockets, and connections with or without TLS. Failures to set up throw firn::Error.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"

struct ssl_st;
struct ssl_ctx_st;

namespace firn::net {

using SteadyClock = std::chrono::steady_clock;
using Deadline = SteadyClock::time_point;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Listens on a numeric address. Port zero takes any port that is free.
Descriptor listen_on(const std::string& address, int port);
/// Listens on a Unix socket, which replaces any file of that name.
Descriptor listen_at(const std::filesystem::path& path);
/// Connects to a host, given as a name or an address.
Descriptor connect_to(const std::string& host, const std::string& port, std::chrono::seconds patience);
/// Connects to a Unix socket. Returns nothing if nobody listens there.
std::optional<Descriptor> connect_at(const std::filesystem::path& path);
int port_of(const Descriptor& socket);
/// Returns the numeric address of the other end, which is empty for a Unix socket.
std::string peer_of(const Descriptor& socket);

/// A server's certificate and its key.
using TlsContext = std::shared_ptr<ssl_ctx_st>;
/// Reads a certificate and its key from PEM files.
TlsContext load_tls(const std::filesystem::path& certificate, const std::filesystem::path& key);

// These are the two ways in which a client's TLS handshake fails.
Error no_tls_error(std::string_view host);
Error untrusted_error(std::string_view host, std::string_view cause);

/// One end of a connection. One thread may read while another writes.
class Channel {
 public:
  enum class Outcome : std::uint8_t { Done, Closed, TimedOut };

  /// `socket` must be non-blocking, and `tls` may be null. Every wait ends when `interrupt` becomes readable.
  explicit Channel(Descriptor socket, const TlsContext& tls = nullptr, int interrupt = -1);

  /// Starts TLS as a client. Throws unless the server has a certificate for `host` that this machine trusts.
  void secure(const std::string& host, Deadline deadline);

  /// Appends at least one byte to `buffer`, unless the connection closes or the deadline passes.
  Outcome read(std::string& buffer, Deadline deadline);
  /// Writes all the bytes, but gives up when the other end takes nothing for as long as `patience`.
  Outcome write(std::string_view bytes, std::chrono::seconds patience);
  /// Discards what the client still sends, since closing on unread bytes would destroy the reply to them.
  void linger(Deadline deadline);

 private:
  /// Repeats a call of the socket or of OpenSSL until it has moved some bytes, and stores how many.
  template <class Call>
  Outcome transfer(const Call& call, short event, Deadline deadline, std::size_t& moved);

  Descriptor socket_;
  std::shared_ptr<ssl_st> tls_;
  std::mutex tls_mutex_;
  int interrupt_;
};

}  // namespace firn::net
