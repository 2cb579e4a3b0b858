#include "server/sessions/connections.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace firn::server {
namespace {

constexpr std::size_t kMostSessions = 10'000;
constexpr std::size_t kTokensKept = 16;

execution::SessionContext without_schema(execution::SessionContext start, const Identity& identity) {
  start.schema.clear();
  start.login = identity.login;
  return start;
}

}  // namespace

Connection::Connection(session::Instance& instance, Identity who, const execution::SessionContext& start,
                       const Fields& parameters, std::string driver)
    : identity(std::move(who)),
      client(std::move(driver)),
      session(instance, without_schema(start, identity)),
      last_used(net::SteadyClock::now()) {
  // dbt logs in with the schema that it is about to create.
  if (!start.schema.empty()) session.use_schema_if_exists(start.schema);
  for (const auto& [name, value] : parameters) session.set_parameter(name, value);
}

std::chrono::seconds Connections::token_life() const { return std::max(timeout_ / 4, std::chrono::seconds(1)); }

std::string Connections::issue(const std::string& master) {
  std::deque<std::string>& issued = logins_.at(master).tokens;
  if (issued.size() == kTokensKept) {
    tokens_.erase(issued.front());
    issued.pop_front();
  }
  tokens_[issued.emplace_back(new_secret())] = {master, net::SteadyClock::now() + token_life()};
  return issued.back();
}

Connections::Tokens Connections::add(const ConnectionRef& connection) {
  const std::string master = new_secret();
  const std::scoped_lock lock(mutex_);
  if (logins_.size() >= kMostSessions) {
    throw Error(errc::kResource, fmt::format("The server already has {} sessions, which is its limit.", kMostSessions));
  }
  logins_[master] = {connection};
  return {issue(master), master};
}

Connections::Found Connections::find(const std::string& session_token) {
  const std::scoped_lock lock(mutex_);
  const auto token = tokens_.find(session_token);
  if (token == tokens_.end()) return {};
  Found found{logins_.at(token->second.master).connection, token->second.expiry < net::SteadyClock::now()};
  if (!found.expired) found.connection->touch();
  return found;
}

std::pair<ConnectionRef, std::string> Connections::renew(const std::string& master_token) {
  const std::scoped_lock lock(mutex_);
  const auto login = logins_.find(master_token);
  if (login == logins_.end()) return {};
  login->second.connection->touch();
  return {login->second.connection, issue(master_token)};
}

template <class Test>
std::size_t Connections::remove_if(const Test& test) {
  // The removed sessions roll back after the lock is released.
  std::vector<ConnectionRef> removed;
  const std::scoped_lock lock(mutex_);
  return std::erase_if(logins_, [&](const auto& entry) {
    if (!test(*entry.second.connection)) return false;
    for (const std::string& token : entry.second.tokens) tokens_.erase(token);
    removed.push_back(entry.second.connection);
    return true;
  });
}

void Connections::remove(const Connection& connection) {
  remove_if([&](const Connection& other) { return &other == &connection; });
}

std::size_t Connections::remove_idle() {
  const net::Deadline cutoff = net::SteadyClock::now() - timeout_;
  return remove_if(
      [&](const Connection& connection) { return connection.running == 0 && connection.last_used.load() < cutoff; });
}

std::vector<ConnectionRef> Connections::all() {
  const std::scoped_lock lock(mutex_);
  std::vector<ConnectionRef> open;
  open.reserve(logins_.size());
  for (const auto& [master, login] : logins_) open.push_back(login.connection);
  return open;
}

std::string session_token(std::string_view authorization) {
  constexpr std::string_view kStart = "Snowflake Token=\"";
  if (!starts_ignoring_case(authorization, kStart)) return "";
  authorization.remove_prefix(kStart.size());
  return std::string(authorization.substr(0, authorization.find('"')));
}

}  // namespace firn::server
