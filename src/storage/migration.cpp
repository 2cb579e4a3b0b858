#include "storage/migration.h"

#include <array>

namespace firn::storage {
namespace {

/// While a directory is being migrated, the version that it has reached. FORMAT already gives the last.
constexpr const char* kMigrationRecord = "migrated_to";

/// Format 2 only adds fields, which have defaults. It has its own number because a Firn that knows only format 1 would
/// overlook access tokens and REQUIRE_LOGIN, and so accept any login.
std::vector<engine::Record> to_format_2(engine::Engine& /*engine*/, engine::Work& /*work*/) { return {}; }

}  // namespace

std::vector<Migration> migrations() {
  const std::array<Migration, kFormatVersion - 1> steps{to_format_2};
  return {steps.begin(), steps.end()};
}

void migrate(Directory& directory, engine::Engine& engine, const std::vector<Migration>& steps) {
  if (steps.empty()) return;
  const int newest = static_cast<int>(steps.size()) + 1;
  const auto progress = [&](int version) {
    return engine::Record{kMigrationRecord, "",
                          version == newest ? std::nullopt : std::optional(std::to_string(version))};
  };
  const std::vector<engine::Record> begun = engine.records(kMigrationRecord);
  int version = begun.empty() ? directory.version() : std::stoi(begun.front().body.value_or(""));
  if (directory.version() < newest) {
    engine.begin({})->commit({progress(version)});
    directory.set_version(newest);
  }
  for (; version < newest; ++version) {
    const std::unique_ptr<engine::Work> work = engine.begin({});
    std::vector<engine::Record> records = steps.at(static_cast<std::size_t>(version) - 1)(engine, *work);
    records.push_back(progress(version + 1));
    work->commit(records);
  }
}

}  // namespace firn::storage
