#include "connectors/state.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/stored_json.h"

namespace firn::connectors {

namespace {

constexpr const char* kStateRecord = "connector_state";

engine::Record record_of(ObjectId connector, const State& state) {
  return {kStateRecord, std::to_string(raw(connector)), stored_text(state)};
}

}  // namespace

std::string SinkPosition::text() const {
  return fmt::format("{} {} {} {}", raw(table), time.time_since_epoch().count(), columns, key);
}

std::optional<SinkPosition> SinkPosition::parse(const std::string& text) {
  std::int64_t id = 0;
  std::int64_t micros = 0;
  SinkPosition position;
  if (!(std::istringstream(text) >> id >> micros >> position.columns >> position.key)) return std::nullopt;
  position.table = ObjectId{id};
  position.time = Instant(Duration(micros));
  return position;
}

States::States(storage::Store& store) : store_(store) {
  for (const engine::Record& record : store.engine().records(kStateRecord))
    states_[ObjectId{std::stoll(record.key)}] = nlohmann::json::parse(record.body.value_or("{}")).get<State>();
}

State States::of(ObjectId connector) const {
  const std::scoped_lock lock(mutex_);
  const auto found = states_.find(connector);
  return found == states_.end() ? State{} : found->second;
}

void States::remember(ObjectId connector, const State& state) {
  const std::scoped_lock lock(mutex_);
  states_[connector] = state;
}

void States::commit_with(storage::Statement& statement, ObjectId connector, const State& state) {
  statement.note(record_of(connector, state));
  statement.after_commit([this, connector, state] { remember(connector, state); });
}

void States::save(ObjectId connector, const State& state) {
  store_.write_records(
      [&](Instant /*time*/, std::vector<engine::Record>& records) { records.push_back(record_of(connector, state)); });
  remember(connector, state);
}

void States::save_later(ObjectId connector, const State& state) {
  store_.add_to_backlog({record_of(connector, state)});
  remember(connector, state);
}

void States::forget_if(const std::function<bool(ObjectId)>& is_gone) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(states_, [&](const auto& entry) {
    if (!is_gone(entry.first)) return false;
    store_.add_to_backlog({{kStateRecord, std::to_string(raw(entry.first))}});
    return true;
  });
}

void States::add_holds(storage::Holds& holds) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [connector, state] : states_) {
    if (!state.written) continue;
    Instant& oldest = holds.try_emplace(state.written->table, state.written->time).first->second;
    oldest = std::min(oldest, state.written->time);
  }
}

}  // namespace firn::connectors
