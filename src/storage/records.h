#pragma once

#include "catalog/catalog.h"
#include "engine/engine.h"
#include "storage/version.h"

// The store's own metadata, converted to and from engine records.
namespace firn::storage {

using engine::Record;

struct Counters {
  std::int64_t last_id = 0;
  Instant last_time;
  /// Whether the directory has only ever run under a manual clock. Firn 0.1 did not record that.
  std::optional<bool> simulated;
};

/// A write whose transaction has not committed. If the record is there on opening, the write is undone.
struct OpenWrite {
  StorageId storage{};
  Stamp stamp = 0;
};

Record to_record(const Counters& counters);
Record to_record(const catalog::AnyObject& object);
Record to_record(const Version& version);
Record to_record(const OpenWrite& write);
/// Returns the record that removes `record`.
Record removal(Record record);

/// Reads the body of a version's record.
Version parse_version(std::string_view text);

std::optional<Counters> load_counters(engine::Engine& engine);
catalog::Catalog load_catalog(engine::Engine& engine);
/// Returns every stored table version that is not in a page, oldest first.
std::vector<Version> load_versions(engine::Engine& engine);
std::vector<OpenWrite> load_open_writes(engine::Engine& engine);

}  // namespace firn::storage
