#pragma once

#include <thread>

#include "net/socket.h"
#include "server/http/http.h"
#include "server/http/threads.h"

namespace firn::server {

/// Serves HTTP/1.1 on a listening socket of any kind, with a thread for each connection.
class Listener {
 public:
  /// `tls` may be null. A request has `timeout` from its first byte to arrive whole.
  Listener(net::Descriptor socket, net::TlsContext tls, Routes& routes, std::chrono::seconds timeout);
  /// Closes the connections, once the requests that are being served have their replies.
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

 private:
  void accept_all();
  void converse(net::Descriptor socket);
  /// Serves one request, and returns whether the connection stays open.
  bool exchange(net::Channel& channel, std::string& pending, HttpRequest request);

  net::Descriptor socket_;
  net::TlsContext tls_;
  Routes& routes_;
  std::chrono::seconds timeout_;
  /// An event that is set once, when the listener stops.
  net::Descriptor stopping_;
  Threads connections_;
  std::jthread acceptor_;
};

}  // namespace firn::server
