#include "server/console/worksheets.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>
#include <mutex>

#include "base/join.h"
#include "server/drivers/sql_api.h"

namespace firn::server {
namespace {

constexpr const char* kWorksheetRecord = "worksheet";
constexpr std::size_t kMostWorksheets = 200;
constexpr std::size_t kMostWorksheetBytes = std::size_t{4} << 20U;

/// A record's key is its user's id, a slash and the worksheet's id. The user is zero on a server that takes any login.
std::string worksheet_prefix(Services& services, const HttpRequest& request) {
  const execution::Login login = sql_api_identity(services, request).login;
  if (login.is_restricted()) throw Refusal(403, "A token that is restricted to a role cannot reach worksheets.");
  return fmt::format("{}/", raw(login.user));
}

/// Returns the encrypted worksheets by key. Those of users who have been dropped are deleted on the way.
std::map<std::string, std::string> stored_worksheets(storage::Store& store, const std::string& prefix) {
  const catalog::CatalogRef catalog = store.catalog();
  std::map<std::string, std::string> own;
  for (const engine::Record& record : store.engine().records(kWorksheetRecord)) {
    const ObjectId user{std::stoll(record.key)};
    if (record.key.starts_with(prefix)) {
      own[record.key] = record.body.value_or("");
    } else if (user != ObjectId{} && catalog->get<catalog::User>(user) == nullptr) {
      store.add_to_backlog({{kWorksheetRecord, record.key}});
    }
  }
  return own;
}

void save_worksheet(storage::Store& store, const std::string& prefix, const std::string& body) {
  if (body.size() > kMostWorksheetBytes) throw Refusal(413, "A worksheet can hold at most 4 MiB.");
  const auto sheet = nlohmann::json::parse(body, nullptr, false);
  if (!sheet.is_object() || !sheet.value("id", nlohmann::json()).is_string() ||
      !sheet.value("revision", nlohmann::json()).is_number_unsigned())
    throw Refusal(400, "A worksheet is a JSON object with an id and a revision.");

  static std::mutex saving;
  const std::scoped_lock lock(saving);
  const std::map<std::string, std::string> stored = stored_worksheets(store, prefix);
  engine::Record record{kWorksheetRecord, prefix + sheet.at("id").get<std::string>()};
  if (const auto old = stored.find(record.key); old != stored.end()) {
    const std::string text = store.secret_key().decrypt(old->second);
    // A save whose reply was lost comes again.
    if (text != body && nlohmann::json::parse(text).at("revision").get<std::uint64_t>() + 1 != sheet.at("revision"))
      throw Refusal(409, "The worksheet was changed elsewhere.");
  } else if (stored.size() >= kMostWorksheets) {
    throw Refusal(413, fmt::format("A user can have at most {} worksheets.", kMostWorksheets));
  }
  // A worksheet may have a password in it.
  if (sheet.contains("text")) record.body = store.secret_key().encrypt(body);
  store.write_records([&](Instant /*time*/, std::vector<engine::Record>& records) { records.push_back(record); });
}

}  // namespace

HttpResponse serve_worksheets(Services& services, const HttpRequest& request) {
  storage::Store& store = services.instance.store();
  const std::string prefix = worksheet_prefix(services, request);
  if (request.method == "POST") {
    save_worksheet(store, prefix, request.body);
    return {.body = "[]"};
  }
  const auto decrypted = [&](const auto& entry) { return store.secret_key().decrypt(entry.second); };
  return {.body = fmt::format(R"({{"owner":"{}","sheets":[{}]}})", prefix,
                              join_text(stored_worksheets(store, prefix), ",", decrypted))};
}

}  // namespace firn::server
