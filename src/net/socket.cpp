#include "net/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

#include "base/error.h"

namespace firn::net {
namespace {

Descriptor new_socket(int family) { return Descriptor(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)); }

/// The address of a Unix socket. It holds about a hundred bytes, so a longer path goes through /proc and a descriptor
/// of its folder.
class UnixAddress {
 public:
  static constexpr socklen_t kSize = sizeof(sockaddr_un);

  explicit UnixAddress(const std::filesystem::path& path) {
    std::string text = path.native();
    if (text.size() >= sizeof address_.sun_path) {
      folder_ = Descriptor(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
      text = fmt::format("/proc/self/fd/{}/{}", folder_.get(), path.filename().native());
    }
    text.copy(&address_.sun_path[0], sizeof address_.sun_path - 1);
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Descriptor folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

/// Waits for a connection in progress. Returns zero, or the errno of its failure.
int await_connection(const Descriptor& socket, std::chrono::milliseconds patience) {
  pollfd wait{socket.get(), POLLOUT, 0};
  const int ready = poll(&wait, 1, static_cast<int>(patience.count()));
  if (ready <= 0) return ready == 0 ? ETIMEDOUT : errno;
  int cause = 0;
  socklen_t size = sizeof cause;
  return getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &cause, &size) == 0 ? cause : errno;
}

Descriptor listening(const sockaddr* address, socklen_t size, const std::string& label) {
  Descriptor socket = new_socket(address->sa_family);
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (socket.get() < 0 || bind(socket.get(), address, size) != 0 || listen(socket.get(), SOMAXCONN) != 0) {
    throw Error(errc::kResource,
                fmt::format("Cannot listen on {}: {}.", label, std::generic_category().message(errno)));
  }
  return socket;
}

/// Returns the numeric address and port of one end of a socket.
std::pair<std::string, std::string> end_of(const Descriptor& socket, decltype(&getsockname) get) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (get(socket.get(), generic, &size) != 0) return {"unknown", "0"};
  if (address.ss_family == AF_UNIX) return {"", "0"};
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(generic, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV) !=
      0) {
    return {"unknown", "0"};
  }
  return {host.data(), port.data()};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor listen_on(const std::string& address, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    throw Error(errc::kInvalidValue, fmt::format("'{}' is not an IP address.", address));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  return listening(found->ai_addr, found->ai_addrlen, fmt::format("{} port {}", address, port));
}

Descriptor listen_at(const std::filesystem::path& path) {
  const UnixAddress address(path);
  unlink(path.c_str());
  return listening(address.get(), UnixAddress::kSize, path.string());
}

std::optional<Descriptor> connect_at(const std::filesystem::path& path) {
  const UnixAddress address(path);
  Descriptor socket = new_socket(AF_UNIX);
  if (connect(socket.get(), address.get(), UnixAddress::kSize) == 0) return socket;
  if (errno != EACCES) return std::nullopt;
  throw Error(errc::kResource, fmt::format("Cannot connect to '{}': permission denied.", path.string()));
}

Descriptor connect_to(const std::string& host, const std::string& port, std::chrono::seconds patience) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), port.c_str(), &hints, &found); failure != 0)
    throw Error(errc::kResource, fmt::format("Cannot find the host '{}': {}.", host, gai_strerror(failure)));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  int cause = 0;
  for (const addrinfo* next = found; next != nullptr; next = next->ai_next) {
    Descriptor socket = new_socket(next->ai_family);
    cause = connect(socket.get(), next->ai_addr, next->ai_addrlen) == 0 ? 0 : errno;
    if (cause == EINPROGRESS) cause = await_connection(socket, patience);
    if (cause == 0) return socket;
  }
  throw Error(errc::kResource,
              fmt::format("Cannot connect to {} port {}: {}.", host, port, std::generic_category().message(cause)));
}

int port_of(const Descriptor& socket) { return std::stoi(end_of(socket, getsockname).second); }
std::string peer_of(const Descriptor& socket) { return end_of(socket, getpeername).first; }

TlsContext load_tls(const std::filesystem::path& certificate, const std::filesystem::path& key) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    throw Error(errc::kInvalidValue, fmt::format("'{}' is not a certificate in PEM form.", certificate.string()));
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    throw Error(errc::kInvalidValue, fmt::format("'{}' is not the certificate's key in PEM form.", key.string()));
  }
  return context;
}

Error no_tls_error(std::string_view host) {
  return {errc::kResource, fmt::format("The server at {} does not speak TLS.", host)};
}

Error untrusted_error(std::string_view host, std::string_view cause) {
  return {errc::kResource,
          fmt::format("The certificate of {} is not trusted: {}. $SSL_CERT_FILE names a file of those to trust.", host,
                      cause)};
}

Channel::Channel(Descriptor socket, const TlsContext& tls, int interrupt)
    : socket_(std::move(socket)), interrupt_(interrupt) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (!tls) return;
  tls_ = {SSL_new(tls.get()), SSL_free};
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) throw std::bad_alloc();
  SSL_set_accept_state(tls_.get());
}

template <class Call>
Channel::Outcome Channel::transfer(const Call& call, short event, Deadline deadline, std::size_t& moved) {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now()).count();
    if (left <= 0) return Outcome::TimedOut;
    std::unique_lock lock(tls_mutex_, std::defer_lock);
    if (tls_) {
      lock.lock();
      ERR_clear_error();
    }
    const ssize_t count = call();
    if (count > 0) {
      moved = static_cast<std::size_t>(count);
      return Outcome::Done;
    }
    if (tls_) {
      const int need = SSL_get_error(tls_.get(), static_cast<int>(count));
      if (need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) return Outcome::Closed;
      event = need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return Outcome::Closed;
    }
    if (lock) lock.unlock();
    std::array<pollfd, 2> waits{{{socket_.get(), event, 0}, {interrupt_, POLLIN, 0}}};
    poll(waits.data(), waits.size(), static_cast<int>(std::min<std::int64_t>(left, INT_MAX)));
    if (waits[1].revents != 0) return Outcome::Closed;
  }
}

void Channel::secure(const std::string& host, Deadline deadline) {
  const TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_default_verify_paths(context.get());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  tls_ = {SSL_new(context.get()), SSL_free};
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) throw std::bad_alloc();
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str()) == 1;
  if (!is_address &&
      (SSL_set1_host(tls_.get(), host.c_str()) != 1 || SSL_set_tlsext_host_name(tls_.get(), host.c_str()) != 1)) {
    throw Error(errc::kInvalidValue, fmt::format("'{}' is not the name of a host.", host));
  }
  std::size_t unused = 0;
  if (transfer([&] { return SSL_connect(tls_.get()); }, POLLOUT, deadline, unused) == Outcome::Done) return;
  const auto verdict = SSL_get_verify_result(tls_.get());
  if (verdict == X509_V_OK) throw no_tls_error(host);
  throw untrusted_error(host, X509_verify_cert_error_string(verdict));
}

Channel::Outcome Channel::read(std::string& buffer, Deadline deadline) {
  std::array<char, std::size_t{1} << 16U> piece;
  std::size_t moved = 0;
  const auto call = [&]() -> ssize_t {
    return tls_ ? SSL_read(tls_.get(), piece.data(), piece.size()) : recv(socket_.get(), piece.data(), piece.size(), 0);
  };
  const Outcome outcome = transfer(call, POLLIN, deadline, moved);
  buffer.append(piece.data(), moved);
  return outcome;
}

Channel::Outcome Channel::write(std::string_view bytes, std::chrono::seconds patience) {
  constexpr std::size_t kMostAtOnce = std::size_t{1} << 24U;
  const auto call = [&]() -> ssize_t {
    const std::size_t size = std::min(bytes.size(), kMostAtOnce);
    return tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(size))
                : send(socket_.get(), bytes.data(), size, MSG_NOSIGNAL);
  };
  for (std::size_t moved = 0; !bytes.empty(); bytes.remove_prefix(moved)) {
    const Outcome outcome = transfer(call, POLLOUT, SteadyClock::now() + patience, moved);
    if (outcome != Outcome::Done) return outcome;
  }
  return Outcome::Done;
}

void Channel::linger(Deadline deadline) {
  shutdown(socket_.get(), SHUT_WR);
  for (std::string unwanted; read(unwanted, deadline) == Outcome::Done;) unwanted.clear();
}

}  // namespace firn::net
