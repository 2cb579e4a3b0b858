#include "link/dial.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/base64.h"
#include "link/link.h"
#include "net/http_client.h"
#include "server/http/http.h"
#include "server/http/messages.h"
#include "server/server.h"
#include "server/sessions/logins.h"

namespace firn::link {
namespace {

using net::Channel;

/// The timeout is long, since a server makes a login wait after wrong passwords.
constexpr std::chrono::seconds kPatience{60};
constexpr std::size_t kMostReplyBytes = std::size_t{64} << 10U;
constexpr int kSwitching = 101;
constexpr int kUnauthorized = 401;

struct Greeting {
  /// The status is zero if the connection closed before a reply.
  int status = 0;
  std::string body;
};

Greeting greet(Channel& channel, std::string_view authority, std::string_view credentials,
               std::string_view new_password = "") {
  const std::string request = fmt::format(
      "GET {} HTTP/1.1\r\nHost: {}\r\nConnection: Upgrade, close\r\nUpgrade: {}\r\nAuthorization: Basic {}\r\n"
      "{}: {}\r\n\r\n",
      server::kCommandPath, authority, kProtocol, base64_encode(credentials), server::kNewPasswordHeader,
      base64_encode(new_password));
  if (channel.write(request, kPatience) != Channel::Outcome::Done) return {};
  const net::Deadline deadline = net::SteadyClock::now() + kPatience;
  Greeting greeting;
  // The host sends nothing after status 101 until the guest does, and closes after any other reply.
  for (std::string reply; reply.size() < kMostReplyBytes && channel.read(reply, deadline) == Channel::Outcome::Done;) {
    const std::size_t end = reply.find("\r\n\r\n");
    if (end == std::string::npos) continue;
    if (!RE2::PartialMatch(reply, R"(^HTTP/1\.\d (\d{3}))", &greeting.status) || greeting.status == kSwitching) break;
    greeting.body = reply.substr(end);
  }
  return greeting;
}

/// Returns the message of a Firn's refusal, or an empty text for any other body.
std::string message_of(const Greeting& greeting) {
  try {
    return server::field(server::read_message(greeting.body).fields, "message");
  } catch (const server::Refusal&) {
    return "";
  }
}

net::Url parse_url(const std::string& text) {
  const std::optional<net::Url> url = net::Url::parse(text);
  // The message does not quote the URL, since it may hold a password.
  if (!url || url->target.size() > 1)
    throw Error(errc::kInvalidValue, "--url needs a scheme, a host and at most a port, such as http://127.0.0.1:8085.");
  return *url;
}

std::string password_of(const std::string& user) {
  const char* password = std::getenv("FIRN_PASSWORD");
  if (password == nullptr && !user.empty() && isatty(STDERR_FILENO) != 0)
    password = getpass(fmt::format("Password for {}: ", user).c_str());
  return password != nullptr ? password : "";
}

std::string new_password_of(const std::string& user) {
  if (const char* given = std::getenv("FIRN_NEW_PASSWORD"); given != nullptr && *given != '\0') return given;
  const auto ask = [](const std::string& prompt) {
    const char* typed = isatty(STDERR_FILENO) != 0 ? getpass(prompt.c_str()) : nullptr;
    return std::string(typed != nullptr ? typed : "");
  };
  std::string password = ask(fmt::format("The password of {} must be changed. New password: ", user));
  if (password.empty()) {
    throw Error(errc::kInvalidValue,
                "The password must be changed. Give a new one on a terminal, or in $FIRN_NEW_PASSWORD.");
  }
  if (ask("Once more: ") != password) throw Error(errc::kInvalidValue, "The two passwords differ. Neither was set.");
  return password;
}

std::unique_ptr<Channel> connect_to_server(const net::Url& url) {
  auto channel = std::make_unique<Channel>(net::connect_to(url.host, url.port, kPatience));
  if (url.secure) {
    // OpenSSL writes to a socket that the server may have closed.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    channel->secure(url.host, net::SteadyClock::now() + kPatience);
  }
  return channel;
}

}  // namespace

std::unique_ptr<Channel> dial_directory(const std::filesystem::path& directory) {
  std::optional<net::Descriptor> socket = net::connect_at(directory / kSocketName);
  if (!socket) return nullptr;
  auto channel = std::make_unique<Channel>(*std::move(socket));
  const Greeting greeting = greet(*channel, "localhost", "");
  if (greeting.status == 0) return nullptr;
  if (greeting.status != kSwitching) throw Error(errc::kResource, message_of(greeting));
  return channel;
}

std::unique_ptr<Channel> dial_url(const std::string& url, const std::string& user) {
  const net::Url parts = parse_url(url);
  const std::string credentials = user + ':' + password_of(user);
  std::unique_ptr<Channel> channel = connect_to_server(parts);
  Greeting greeting = greet(*channel, parts.authority, credentials);
  const bool has_expired = greeting.status == kUnauthorized && message_of(greeting) == server::kPasswordExpiredText;
  if (has_expired) {
    const std::string new_password = new_password_of(user);
    channel = connect_to_server(parts);
    greeting = greet(*channel, parts.authority, credentials, new_password);
  }
  if (greeting.status == kSwitching) return channel;
  std::string cause = message_of(greeting);
  if (cause.empty()) cause = parts.secure ? "It does not answer as Firn does." : "It is not Firn, or it needs https.";
  if (greeting.status == kUnauthorized && !has_expired) {
    cause = user.empty() ? "It needs --user, and a password in $FIRN_PASSWORD." : "The user or the password is wrong.";
  }
  throw Error(errc::kResource, fmt::format("Cannot use the server at {}. {}", url, cause));
}

}  // namespace firn::link
