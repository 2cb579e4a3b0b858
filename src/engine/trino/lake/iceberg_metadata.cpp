#include "engine/trino/lake/iceberg_metadata.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>

#include "base/clock.h"
#include "base/uuid.h"

namespace firn::engine::trino {
namespace {

using nlohmann::json;

/// The table has one snapshot, with this id and sequence number.
constexpr std::int64_t kOnlySnapshot = 1;
constexpr int kFormat = 3;

/// Avro's binary encoding, as far as Iceberg's manifests need it.
struct AvroBytes {
  std::string bytes;

  AvroBytes& operator<<(std::int64_t number) {
    auto rest = (static_cast<std::uint64_t>(number) << 1U) ^ (number < 0 ? ~std::uint64_t{0} : 0);
    for (; rest >= 0x80; rest >>= 7U) bytes += static_cast<char>(rest | 0x80U);
    bytes += static_cast<char>(rest);
    return *this;
  }
  AvroBytes& operator<<(std::string_view text) {
    *this << std::ssize(text);
    bytes += text;
    return *this;
  }
};

std::string avro_file(const json& schema, std::map<std::string, std::string> properties, std::int64_t records,
                      const AvroBytes& block) {
  constexpr std::string_view kSyncMarker = "0123456789abcdef";
  properties["avro.schema"] = schema.dump();
  properties["format-version"] = std::to_string(kFormat);
  AvroBytes file{"Obj\x01"};
  file << std::ssize(properties);
  for (const auto& [name, value] : properties) file << name << value;
  (file << 0).bytes += kSyncMarker;
  (file << records << block.bytes).bytes += kSyncMarker;
  return file.bytes;
}

json avro_field(int id, const char* name, const json& type) {
  return {{"name", name}, {"type", type}, {"field-id", id}};
}
json avro_record(const char* name, const std::vector<json>& fields) {
  return {{"type", "record"}, {"name", name}, {"fields", fields}};
}

// The fields and their ids are those of the Iceberg specification.
std::string manifest(const json& table_schema, const std::vector<plan::LakeFile>& files) {
  constexpr std::int64_t kAdded = 1;
  constexpr std::int64_t kData = 0;
  const json file =
      avro_record("r2", {avro_field(134, "content", "int"), avro_field(100, "file_path", "string"),
                         avro_field(101, "file_format", "string"),
                         avro_field(102, "partition", avro_record("r102", {})), avro_field(103, "record_count", "long"),
                         avro_field(104, "file_size_in_bytes", "long"), avro_field(142, "first_row_id", "long")});
  const json entry =
      avro_record("manifest_entry", {avro_field(0, "status", "int"), avro_field(1, "snapshot_id", "long"),
                                     avro_field(3, "sequence_number", "long"),
                                     avro_field(4, "file_sequence_number", "long"), avro_field(2, "data_file", file)});
  AvroBytes entries;
  std::int64_t rows = 0;
  for (const plan::LakeFile& each : files) {
    entries << kAdded << kOnlySnapshot << kOnlySnapshot << kOnlySnapshot << kData << each.url << "PARQUET" << each.rows
            << each.bytes << rows;
    rows += each.rows;
  }
  return avro_file(
      entry,
      {{"schema", table_schema.dump()}, {"partition-spec", "[]"}, {"partition-spec-id", "0"}, {"content", "data"}},
      std::ssize(files), entries);
}

std::string manifest_list(const std::string& url, std::int64_t bytes, std::int64_t files, std::int64_t rows) {
  const std::vector<std::tuple<int, const char*, const char*, std::int64_t>> numbers{
      {501, "manifest_length", "long", bytes},
      {502, "partition_spec_id", "int", 0},
      {517, "content", "int", 0},
      {515, "sequence_number", "long", kOnlySnapshot},
      {516, "min_sequence_number", "long", kOnlySnapshot},
      {503, "added_snapshot_id", "long", kOnlySnapshot},
      {504, "added_files_count", "int", files},
      {505, "existing_files_count", "int", 0},
      {506, "deleted_files_count", "int", 0},
      {512, "added_rows_count", "long", rows},
      {513, "existing_rows_count", "long", 0},
      {514, "deleted_rows_count", "long", 0},
      {520, "first_row_id", "long", 0}};
  std::vector<json> fields{avro_field(500, "manifest_path", "string")};
  AvroBytes record;
  record << url;
  for (const auto& [id, name, type, value] : numbers) {
    fields.push_back(avro_field(id, name, type));
    record << value;
  }
  return avro_file(avro_record("manifest_file", fields), {}, 1, record);
}

}  // namespace

std::string load_column_name(std::size_t position) { return fmt::format("p{}", position); }

std::vector<MetadataFile> metadata_of_table(const std::string& folder, const std::vector<plan::LakeColumn>& columns,
                                            const std::vector<plan::LakeFile>& files) {
  json fields = json::array();
  json mapping = json::array();
  int last_id = 0;
  for (const plan::LakeColumn& column : columns) {
    fields.push_back({{"id", column.id},
                      {"name", load_column_name(fields.size())},
                      {"required", false},
                      {"type", column.stored_type}});
    mapping.push_back({{"field-id", column.id}, {"names", json::array({column.name})}});
    last_id = std::max(last_id, column.id);
  }
  const json schema{{"type", "struct"}, {"schema-id", 0}, {"fields", fields}};
  std::int64_t rows = 0;
  for (const plan::LakeFile& file : files) rows += file.rows;
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(SystemClock().now().time_since_epoch()).count();

  const MetadataFile entries{"metadata/manifest.avro", manifest(schema, files)};
  const MetadataFile list{"metadata/list.avro", manifest_list(folder + '/' + entries.name, std::ssize(entries.content),
                                                              std::ssize(files), rows)};
  const json snapshot{{"snapshot-id", kOnlySnapshot},
                      {"sequence-number", kOnlySnapshot},
                      {"timestamp-ms", now},
                      {"schema-id", 0},
                      {"manifest-list", folder + '/' + list.name},
                      {"summary", {{"operation", "append"}}},
                      {"first-row-id", 0},
                      {"added-rows", rows}};
  // The files may be a user's, so no DROP TABLE may delete them.
  const json properties{{"gc.enabled", "false"}, {"schema.name-mapping.default", mapping.dump()}};
  const json table{{"format-version", kFormat},
                   {"table-uuid", random_uuid()},
                   {"location", folder},
                   {"last-sequence-number", kOnlySnapshot},
                   {"last-updated-ms", now},
                   {"last-column-id", last_id},
                   {"next-row-id", rows},
                   {"schemas", json::array({schema})},
                   {"current-schema-id", 0},
                   {"partition-specs", json::array({{{"spec-id", 0}, {"fields", json::array()}}})},
                   {"default-spec-id", 0},
                   {"last-partition-id", 999},
                   {"sort-orders", json::array({{{"order-id", 0}, {"fields", json::array()}}})},
                   {"default-sort-order-id", 0},
                   {"properties", properties},
                   {"current-snapshot-id", kOnlySnapshot},
                   {"snapshots", json::array({snapshot})}};
  return {entries, list, {fmt::format("metadata/00000-{}.metadata.json", random_uuid()), table.dump()}};
}

}  // namespace firn::engine::trino
