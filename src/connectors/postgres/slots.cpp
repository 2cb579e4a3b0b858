#include "connectors/postgres/slots.h"

#include <fmt/core.h>

#include <utility>

#include "base/pause.h"
#include "base/stored_json.h"
#include "connectors/postgres/printer.h"

namespace firn::connectors::postgres {

namespace {

constexpr const char* kSlotRecord = "replication_slot";
constexpr std::chrono::seconds kLongestDrop{10};

}  // namespace

void drop_slot(Connection& connection, const std::string& name, const std::stop_token& stop) {
  constexpr int kMostAttempts = 50;
  constexpr std::chrono::milliseconds kTimeToEnd{20};
  for (int attempt = 1;; ++attempt) {
    try {
      connection.run(print_drop_slot(name));
      return;
    } catch (const ServerError& error) {
      if (error.sqlstate != kObjectInUse || attempt == kMostAttempts) throw;
    }
    connection.run(print_free_slot(name));
    pause(kTimeToEnd, stop);
  }
}

Slots::Slots(storage::Store& store) : store_(store) {
  for (const engine::Record& record : store.engine().records(kSlotRecord))
    slots_[record.key] = nlohmann::json::parse(record.body.value_or("{}")).get<Slot>();
}

std::shared_ptr<const void> Slots::record(const catalog::Source& source, const Login& login) {
  const Slot slot{source.id, login.endpoint, login.user,
                  login.password.empty() ? "" : store_.secret_key().encrypt(login.password)};
  store_.write_records([&](Instant /*time*/, std::vector<engine::Record>& records) {
    records.push_back({kSlotRecord, source.token, stored_text(slot)});
  });
  const std::scoped_lock lock(mutex_);
  slots_[source.token] = slot;
  return {this, [this, held = held_.insert(source.token)](const void* /*slots*/) {
            const std::scoped_lock again(mutex_);
            held_.erase(held);
          }};
}

std::string Slots::drop_unused(std::optional<ObjectId> source, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const catalog::CatalogRef catalog = store_.catalog();
  std::map<std::string, Slot> unused = slots_;
  std::erase_if(unused, [&](const auto& entry) {
    const auto& [token, slot] = entry;
    const auto* user = catalog->get<catalog::Source>(slot.source);
    return source.value_or(slot.source) != slot.source || held_.contains(token) ||
           (user != nullptr && user->token == token);
  });
  lock.unlock();
  return drop_each(unused, stop);
}

void Slots::drop_all() {
  std::unique_lock lock(mutex_);
  const std::map<std::string, Slot> all = slots_;
  lock.unlock();
  drop_each(all, {});
}

void Slots::forget_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [token, slot] : std::exchange(slots_, {})) store_.add_to_backlog({{kSlotRecord, token}});
}

std::string Slots::drop_each(const std::map<std::string, Slot>& slots, const std::stop_token& stop) {
  std::string problem;
  for (const auto& [token, slot] : slots) {
    try {
      const Login login{slot.endpoint, slot.user,
                        slot.ciphertext.empty() ? "" : store_.secret_key().decrypt(slot.ciphertext)};
      Connection connection(login, Connection::Use::Sql, stop);
      connection.set_patience(kLongestDrop);
      if (!connection.run(print_slot_status(token)).rows.empty()) drop_slot(connection, token, stop);
      connection.run(print_drop_publication(token));
    } catch (const Error& error) {
      problem = fmt::format("The replication slot {} could not be dropped yet, and Firn will keep trying. {}", token,
                            error.what());
      continue;
    }
    store_.write_records([&, &name = token](Instant /*time*/, std::vector<engine::Record>& records) {
      records.push_back({kSlotRecord, name});
    });
    const std::scoped_lock lock(mutex_);
    slots_.erase(token);
  }
  return problem;
}

}  // namespace firn::connectors::postgres
