#include "storage/migration.h"

#include <array>

#include "storage/json.h"
#include "types/calendar.h"

namespace firn::storage {
namespace {

/// During a migration, this record holds the version reached so far. FORMAT already gives the final one.
constexpr const char* kMigrationRecord = "migrated_to";

/// Multiplies the count in each stored literal of a time by a thousand.
void count_nanoseconds(nlohmann::json& part) {
  if (!part.is_structured()) return;
  if (!part.is_object() || !part.contains("high")) {
    for (nlohmann::json& inner : part) count_nanoseconds(inner);
    return;
  }
  const auto literal = part.get<plan::ExprRef>();
  if (!literal->type.has_time_of_day()) return;
  const Int128 value = std::get<Int128>(std::get<plan::Literal>(literal->node).value);
  const Int128 offset = literal->type.kind == TypeKind::TimestampTz ? value & 4095 : 0;
  part = plan::literal(((value - offset) * kNanosPerMicro) + offset, literal->type);
}

/// In format 2, a table's MAX_DATA_EXTENSION_TIME_IN_DAYS follows its schema's, unless it is marked as the table's own.
void mark_own_extension(nlohmann::json& relation) {
  relation["sets_extension"] = relation.at("max_extension_days") != catalog::kDefaultExtensionDays;
}

/// Format 2 counts times in nanoseconds: in tables, and in the values of columns that only read the clock.
/// The fields that it adds to other records have defaults.
std::vector<engine::Record> to_format_2(engine::Engine& engine, engine::Transaction& transaction) {
  std::vector<engine::Record> records;
  const auto rewrite = [&](std::string_view kind, void (*change)(nlohmann::json&)) {
    for (engine::Record& record : engine.records(kind)) {
      nlohmann::json body = nlohmann::json::parse(record.body.value_or(""));
      change(body);
      record.body = stored_text(body);
      records.push_back(std::move(record));
    }
  };
  rewrite("version", count_nanoseconds);
  rewrite("progress", count_nanoseconds);
  rewrite("relation", mark_own_extension);
  transaction.upgrade_times();
  return records;
}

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
    const std::unique_ptr<engine::Transaction> transaction = engine.begin({});
    std::vector<engine::Record> records = steps.at(static_cast<std::size_t>(version) - 1)(engine, *transaction);
    records.push_back(progress(version + 1));
    transaction->commit(records);
  }
}

}  // namespace firn::storage
