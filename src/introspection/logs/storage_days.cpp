#include "introspection/logs/storage_days.h"

#include <algorithm>
#include <map>

#include "storage/json.h"

namespace firn::introspection {

namespace {

constexpr const char* kStorageDayKind = "storage_day";
constexpr std::chrono::days kStorageKept{365};

StorageDay measure_storage(storage::Store& store, storage::TableSizes::Freshness freshness) {
  const catalog::CatalogRef catalog = store.catalog();
  std::map<ObjectId, DatabaseSize> sizes;
  for (const auto* objects : {&catalog->objects(), &catalog->dropped()}) {
    for (const auto& [id, object] : *objects) {
      if (const auto* database = std::get_if<catalog::Database>(object.get())) sizes[id].name = database->name;
      const auto* table = std::get_if<catalog::Relation>(object.get());
      if (table == nullptr || !table->has_rows()) continue;
      const storage::TableSize size = store.sizes().of(*table, {}, freshness);
      if (const auto* schema = catalog->get_even_if_dropped<catalog::Schema>(table->parent))
        sizes[schema->parent].bytes += size.bytes + size.past_bytes;
    }
  }
  StorageDay today{std::chrono::floor<std::chrono::days>(store.now())};
  for (const auto& [id, size] : sizes) today.databases.push_back({id, size.name, size.bytes});
  return today;
}

}  // namespace

engine::Record storage_day_record(storage::Store& store, storage::TableSizes::Freshness freshness) {
  const StorageDay today = measure_storage(store, freshness);
  return {kStorageDayKind, std::to_string(today.day.time_since_epoch() % kStorageKept / std::chrono::days(1)),
          stored_text(today)};
}

std::vector<StorageDay> storage_days(storage::Store& store) {
  StorageDay today = measure_storage(store, storage::TableSizes::Freshness::Current);
  std::vector<StorageDay> days = storage::load_all<StorageDay>(store.engine(), kStorageDayKind);
  std::erase_if(days,
                [&](const StorageDay& each) { return each.day >= today.day || each.day <= today.day - kStorageKept; });
  std::ranges::sort(days, {}, &StorageDay::day);
  days.push_back(std::move(today));
  return days;
}

}  // namespace firn::introspection
