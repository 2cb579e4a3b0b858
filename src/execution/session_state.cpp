#include "execution/session_state.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "bind/text_match.h"
#include "execution/binds/bind_columns.h"
#include "execution/result_pages.h"
#include "sql/lexer.h"
#include "sql/placeholders.h"

namespace firn::session {
namespace {

constexpr std::size_t kMostStatements = 1000;
constexpr std::size_t kMostResultBytes = std::size_t{64} << 20U;

const Variable& bound_value(const Request& request, const std::string& key, const sql::Identifier& name) {
  static const Variable kUnbound;
  if (request.columns != nullptr && request.columns->has(name))
    throw sql::unsupported("an array bind here", name.location);
  auto found = request.bindings.find(key);
  if (found == request.bindings.end()) found = request.bindings.find(ascii_upper(key));
  if (found != request.bindings.end()) return found->second;
  if (request.describe_only) return kUnbound;
  throw compilation_error(errc::kUnboundVariable, fmt::format("Bind variable :{} not set.", key), name.location);
}

}  // namespace

void StatementHistory::add(std::string query_id, ResultRef result, Instant end) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() == kMostStatements) {
    bytes_ -= entries_.front().bytes;
    entries_.pop_front();
    ++forgotten_;
  }
  const bool failed = !result;
  const std::size_t bytes = failed ? 0 : memory_of(*result) + (result->pages ? result->pages->bytes() : 0);
  bytes_ += bytes;
  for (auto old = entries_.begin(); old != entries_.end() && bytes_ > kMostResultBytes; ++old) {
    bytes_ -= std::exchange(old->bytes, 0);
    old->result.reset();
  }
  entries_.push_back({std::move(query_id), std::move(result), failed, bytes, end});
}

std::optional<Instant> StatementHistory::end_of(std::string_view query_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, query_id, &Entry::query_id);
  return found == entries_.end() ? std::nullopt : std::optional(found->end);
}

Value StatementHistory::query_id(std::int64_t index) const {
  const std::scoped_lock lock(mutex_);
  const std::int64_t place = index < 0 ? std::ssize(entries_) + index : index - 1 - forgotten_;
  if (place < 0 || place >= std::ssize(entries_)) return {};
  return entries_[static_cast<std::size_t>(place)].query_id;
}

ResultRef StatementHistory::result(std::string_view query_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, query_id, &Entry::query_id);
  return found == entries_.end() ? nullptr : found->result;
}

Error StatementHistory::no_result(std::string_view query_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, query_id, &Entry::query_id);
  if (found == entries_.end()) return {errc::kNoSuchStatement, fmt::format("Statement {} not found", query_id)};
  return {errc::kNoSuchStatement, fmt::format("Query {} has no result because {}.", query_id,
                                              found->failed ? "it failed" : "later results have taken its room")};
}

bool State::may_use_role(const catalog::Catalog& catalog, const std::string& role) const {
  if (catalog.find<catalog::Role>({}, role) == nullptr) return false;
  if (context.user.empty()) return true;
  if (context.user == kTaskUser) return role == context.role;
  if (context.login.is_restricted()) {
    const auto* only = catalog.get<catalog::Role>(context.login.role);
    if (only == nullptr || !catalog::Access(catalog, {only->name}).has_role(role)) return false;
  }
  const auto* user = catalog.get<catalog::User>(context.login.user);
  return user != nullptr && !user->disabled && catalog::Access(catalog, role_names(user->roles)).has_role(role);
}

std::vector<std::string> State::active_roles(const catalog::Catalog& catalog) const {
  const auto* user = all_secondary_roles ? catalog.find<catalog::User>({}, user_name()) : nullptr;
  std::vector<std::string> roles = user != nullptr ? role_names(user->roles) : secondary_roles;
  std::erase_if(roles, [&](const std::string& role) { return !may_use_role(catalog, role); });
  roles.push_back(context.role);
  return roles;
}

ResultRef State::result_of(const std::string& statement) const {
  constexpr std::size_t kLongestIndex = 10;
  const std::int64_t index = statement.size() < kLongestIndex ? std::strtol(statement.c_str(), nullptr, 10) : 0;
  const Value id = index == 0 ? Value(statement) : history->query_id(index);
  const std::string query_id = is_null(id) ? "NULL" : std::get<std::string>(id);
  ResultRef result = history->result(query_id);
  if (!result && request->others != nullptr) result = request->others->result(query_id);
  if (!result) throw history->no_result(query_id);
  return result;
}

const Variable& State::variable(const sql::Identifier& name) const {
  if (const auto placeholder = sql::placeholder_of(name.name)) return bound_value(*request, *placeholder, name);
  if (const auto found = variables.find(name.name); found != variables.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(variables.size());
  for (const auto& [other, value] : variables) known.push_back(other);
  throw compilation_error(
      errc::kNoSuchVariable,
      fmt::format("Session variable '${}' does not exist{}", name.name, bind::did_you_mean(name.name, known)),
      name.location);
}

}  // namespace firn::session
