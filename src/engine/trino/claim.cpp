#include "engine/trino/claim.h"

#include <fmt/core.h>

#include "engine/trino/client.h"

namespace firn::engine::trino {

std::map<std::string, std::string> Claim::names_in(Engine& local) {
  std::map<std::string, std::string> names{{"now", kFirstName}};
  for (const Record& record : local.records(kRecord)) names[record.key] = record.body.value_or("");
  return names;
}

void Claim::require(const Watch& watch) {
  const std::scoped_lock lock(mutex_);
  if (is_held_) return;
  std::map<std::string, std::string> names = names_in(local_);
  // The new name is stored first, so that a rename whose outcome is unknown can be finished.
  if (names.try_emplace("next", inventory_.new_name(kFirstName)).second)
    local_.begin({})->commit({{kRecord, "next", names["next"]}});

  const Client client(address_, "firn-claim", {watch.stop});
  const Sql next = inventory_.qualified(names["next"]);
  try {
    client.execute(fmt::format("ALTER TABLE IF EXISTS {} RENAME TO {}", inventory_.qualified(names["now"]), next));
    client.query("SHOW CREATE TABLE " + next, {})->drain();
  } catch (const Failure& failure) {
    if (failure.name != "TABLE_NOT_FOUND") throw;
    throw Error(errc::kResource,
                fmt::format("The schema {} has been written through another copy of this data directory, so this "
                            "one may no longer write.",
                            inventory_.schema()));
  }
  local_.begin({})->commit({{kRecord, "now", names["next"]}, {kRecord, "next"}});
  is_held_ = true;
}

}  // namespace firn::engine::trino
