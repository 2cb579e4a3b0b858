#include "storage/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "storage/json.h"

namespace firn::plan {
FIRN_STORED(Snapshot, highest, excluded)
FIRN_STORED(TableState, storage, snapshot)
}  // namespace firn::plan

/// A relation's record has the members of its payload beside its own, and a `kind` that says which payload it is.
template <>
struct nlohmann::adl_serializer<firn::catalog::Relation> {
  static void to_json(json& out, const firn::catalog::Relation& relation) {
    using namespace firn::catalog;
    firn::store_members(out, relation);
    out["kind"] = relation.kind();
    std::visit(firn::Overloaded{[&](const Table& table) {
                                  out["load_defaults"] = table.load_defaults;
                                  out["source"] = table.source;
                                },
                                [&](const View& view) {
                                  out["definition"] = view.definition;
                                  out["secure"] = view.secure;
                                  out["materialized"] = view.materialized;
                                  out["suspended"] = view.suspended;
                                },
                                [&](const DynamicTable& table) {
                                  out["definition"] = table.definition;
                                  out["dynamic"] = table.settings;
                                },
                                [&](const Stream& stream) { out["stream"] = stream; }},
               relation.payload);
  }

  static void from_json(const json& in, firn::catalog::Relation& relation) {
    using namespace firn::catalog;
    firn::load_members(in, relation);
    switch (in.at("kind").get<RelationKind>()) {
      case RelationKind::Table:
        relation.payload = Table{in.value("load_defaults", LoadDefaults{}), in.value("source", firn::ObjectId{})};
        break;
      case RelationKind::View:
        relation.payload = View{in.value("definition", Definition{}), in.value("secure", false),
                                in.value("materialized", false), in.value("suspended", false)};
        break;
      case RelationKind::DynamicTable:
        relation.payload = DynamicTable{in.value("definition", Definition{}), in.value("dynamic", DynamicSettings{})};
        break;
      case RelationKind::Stream:
        relation.payload = in.value("stream", Stream{});
        break;
    }
  }
};

namespace firn::storage {

FIRN_STORED(Counters, last_id, last_time, simulated)
FIRN_STORED(OpenWrite, storage, stamp)
FIRN_STORED(Offset, input, committed, is_consumed, statement, place)
FIRN_STORED(Version, table, owner, committed, statements, data_timestamp, state, rows, added, removed, updated, hidden,
            constants, first_constants, amended_at, offsets)

namespace {

constexpr const char* kCounters = "counters";
constexpr const char* kVersion = "version";
constexpr const char* kOpenWrite = "open_write";

template <class... Kinds>
constexpr bool have_distinct_records(std::type_identity<std::variant<Kinds...>> /*kinds*/) {
  constexpr std::array kNames{std::string_view(Kinds::kRecordKind)...};
  return ((std::ranges::count(kNames, Kinds::kRecordKind) == 1) && ...);
}
static_assert(have_distinct_records(std::type_identity<catalog::AnyObject>{}), "Two kinds share a record name.");

template <std::size_t Index = 0>
void load_objects(engine::Engine& engine, catalog::Catalog& catalog) {
  using Kind = std::variant_alternative_t<Index, catalog::AnyObject>;
  for (Kind& object : load_all<Kind>(engine, Kind::kRecordKind)) catalog.put(std::move(object));
  if constexpr (Index + 1 < std::variant_size_v<catalog::AnyObject>) load_objects<Index + 1>(engine, catalog);
}

}  // namespace

Record to_record(const Counters& counters) { return {kCounters, "", stored_text(counters)}; }

Record to_record(const catalog::AnyObject& object) {
  return std::visit(
      [&](const auto& each) { return Record{each.kRecordKind, std::to_string(raw(each.id)), stored_text(each)}; },
      object);
}

Record to_record(const Version& version) {
  return {kVersion, fmt::format("{}@{}", raw(version.table), version.committed.time_since_epoch().count()),
          stored_text(version)};
}

Record to_record(const OpenWrite& write) { return {kOpenWrite, std::to_string(write.stamp), stored_text(write)}; }

Record removal(Record record) {
  record.body.reset();
  return record;
}

Version parse_version(std::string_view text) { return nlohmann::json::parse(text).get<Version>(); }

std::optional<Counters> load_counters(engine::Engine& engine) {
  const auto found = load_all<Counters>(engine, kCounters);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

catalog::Catalog load_catalog(engine::Engine& engine) {
  catalog::Catalog catalog;
  load_objects(engine, catalog);
  return catalog;
}

std::vector<Version> load_versions(engine::Engine& engine) { return load_all<Version>(engine, kVersion); }

std::vector<OpenWrite> load_open_writes(engine::Engine& engine) { return load_all<OpenWrite>(engine, kOpenWrite); }

}  // namespace firn::storage
