#include "connectors/postgres/printer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/join.h"
#include "base/strings.h"

namespace firn::connectors::postgres {

namespace {

using catalog::UpstreamTable;

constexpr unsigned kHalfOfLsn = 32;
constexpr int kHexadecimal = 16;

std::string enclosed(std::string_view text, char quote) {
  const std::string mark(1, quote);
  return mark + join_text(split_text(text, mark), mark + mark) + mark;
}

std::string quoted_name(const std::string& name) { return enclosed(name, '"'); }

/// The session has `standard_conforming_strings` on, so a backslash needs no escape.
std::string literal(const std::string& text) { return enclosed(text, '\''); }

std::string name_list(const Names& names, std::string_view prefix = "") {
  return join_text(names, ", ", [&](const std::string& name) { return std::string(prefix) + quoted_name(name); });
}

/// A table's children by inheritance are other tables, while its partitions are part of it.
std::string own_rows(const UpstreamTable& table) { return (table.is_partitioned ? "" : "ONLY ") + table.name; }

// A column's type is followed through domains, and through one array, to that of its values.
constexpr std::string_view kColumnsOfTable = R"(
SELECT coalesce(json_agg(json_build_object(
  'name', a.attname, 'number', a.attnum, 'version', a.xmin::text,
  'type', base.id::int8, 'modifier', base.modifier, 'is_array', base.is_array,
  'labels', (SELECT coalesce(string_agg(quote_literal(enumlabel), '' ORDER BY oid), '')
             FROM pg_enum WHERE enumtypid = base.id),
  'initial', CASE WHEN a.atthasmissing THEN a.attmissingval::text END) ORDER BY a.attnum), '[]')
FROM pg_attribute a, LATERAL (
  WITH RECURSIVE types(id, modifier, is_array, depth) AS (
    SELECT a.atttypid, a.atttypmod, false, 0
    UNION ALL
    SELECT CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,
           CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE modifier END, is_array OR t.typtype <> 'd', depth + 1
    FROM types JOIN pg_type t ON t.oid = id
    WHERE t.typtype = 'd' OR (t.typinput = 'array_in'::regproc AND t.typdelim = ',' AND NOT is_array))
  SELECT * FROM types ORDER BY depth DESC LIMIT 1) base
WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = '')";

// This reads the catalogs alone. The functions that list partitions would wait for a table's locks.
constexpr std::string_view kPartsOfTable = R"(
WITH RECURSIVE tree(id) AS (
  SELECT c.oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id WHERE c.relkind = 'p')
SELECT json_agg(json_build_object(
  'id', p.oid::text, 'kind', p.relkind, 'is_logged', p.relpersistence = 'p', 'file', p.relfilenode::int8,
  'is_rewritten', p.relkind = 'r' AND p.relfilenode IS DISTINCT FROM pg_relation_filenode(p.oid),
  'has_initial', EXISTS (SELECT FROM pg_attribute WHERE attrelid = p.oid AND atthasmissing),
  'has_identity', p.relreplident = 'f' OR (p.relreplident = c.relreplident AND EXISTS (
    SELECT FROM pg_index i
    WHERE i.indrelid = p.oid AND i.indimmediate AND i.indisvalid
      AND CASE p.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
      AND NOT EXISTS (SELECT FROM pg_attribute
                      WHERE attrelid = p.oid AND attnum = ANY (i.indkey) AND attgenerated <> '')))))
FROM tree JOIN pg_class p ON p.oid = id)";

// Row filters and column lists came with PostgreSQL 15, so they are read through JSON, which earlier versions allow.
constexpr std::string_view kPublicationOfTable = R"(
SELECT p.xmin::text || ' ' || coalesce(r.oid::text, '')
FROM pg_publication p LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
WHERE p.pubname = $2 AND p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate
  AND (p.pubviaroot OR c.relkind <> 'p') AND to_jsonb(r)->>'prqual' IS NULL AND to_jsonb(r)->>'prattrs' IS NULL
  AND ((r.oid IS NOT NULL AND NOT c.relispartition) OR EXISTS (
    SELECT FROM pg_publication_tables t
    WHERE t.pubname = p.pubname AND t.schemaname = n.nspname AND t.tablename = c.relname)))";

constexpr std::string_view kStaging = "pg_temp.firn_changes";
constexpr std::string_view kIsInserted = "firn$inserted";

}  // namespace

Command print_session_settings() {
  return {
      "SET DateStyle = ISO; SET TimeZone = UTC; SET IntervalStyle = postgres; SET extra_float_digits = 3; "
      "SET bytea_output = hex; SET standard_conforming_strings = on; SET row_security = off; SET jit = off; "
      "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; "
      // Without these the server would keep the locks and the slot of a broken connection for hours.
      "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"};
}

std::string lsn_text(std::uint64_t lsn) {
  return fmt::format("{:X}/{:X}", lsn >> kHalfOfLsn, static_cast<std::uint32_t>(lsn));
}

std::uint64_t parse_lsn(const std::string& text) {
  return std::stoull(text, nullptr, kHexadecimal) << kHalfOfLsn |
         std::stoull(text.substr(text.find('/') + 1), nullptr, kHexadecimal);
}

Command print_log_status() {
  return {
      "SELECT current_setting('wal_level'), "
      "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END"};
}

Command print_inspection(const Names& tables, const std::string& publication) {
  return {fmt::format(R"(
SELECT (
  SELECT json_build_object(
    'id', c.oid::int8, 'name', format('%I.%I', n.nspname, c.relname), 'is_partitioned', c.relkind = 'p',
    'last_column', c.relnatts,
    'bare_schema', n.nspname, 'bare_name', c.relname, 'columns', ({}), 'parts', ({}), 'publication', coalesce(({}), ''),
    'key', (SELECT coalesce(json_agg(k), '[]') FROM pg_constraint, unnest(conkey) k
            WHERE conrelid = c.oid AND contype = 'p'))
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = to_regclass(listed))
FROM json_array_elements_text($1::json) WITH ORDINALITY AS tables(listed, place) ORDER BY place)",
                      kColumnsOfTable, kPartsOfTable, kPublicationOfTable),
          {nlohmann::json(tables).dump(), publication}};
}

Command print_is_empty(const std::string& id) { return {"SELECT pg_relation_size($1::oid) = 0", {id}}; }

Command print_largest_scale(const UpstreamTable& table, const std::string& column) {
  return {fmt::format("SELECT coalesce(max(min_scale({})), 0) FROM {}", quoted_name(column), own_rows(table))};
}

Command print_create_publication(const std::string& name, const std::vector<UpstreamTable>& tables) {
  return {fmt::format("CREATE PUBLICATION {} FOR TABLE {} WITH (publish_via_partition_root = true)", quoted_name(name),
                      join_text(tables, ", ", own_rows))};
}

Command print_drop_publication(const std::string& name) {
  return {fmt::format("DROP PUBLICATION IF EXISTS {}", quoted_name(name))};
}

Command print_create_slot(const std::string& name) {
  return {fmt::format("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput EXPORT_SNAPSHOT", quoted_name(name))};
}

Command print_temporary_copy(const std::string& slot, const std::string& copy) {
  return {fmt::format("SELECT pg_copy_logical_replication_slot({}, {}, true)", literal(slot), literal(copy))};
}

Command print_slot_status(const std::string& name) {
  return {"SELECT confirmed_flush_lsn, wal_status FROM pg_replication_slots WHERE slot_name = $1", {name}};
}

Command print_free_slot(const std::string& name) {
  return {"SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1 AND active", {name}};
}

Command print_drop_slot(const std::string& name) {
  return {"SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", {name}};
}

Command print_start_replication(const std::string& slot, std::uint64_t lsn, const std::string& publication) {
  return {fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                      quoted_name(slot), lsn_text(lsn), literal(quoted_name(publication)))};
}

Command print_begin_at(const std::string& snapshot) {
  return {
      fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT {}", literal(snapshot))};
}

Command print_lock(const std::vector<UpstreamTable>& tables) {
  return {fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", join_text(tables, ", ", own_rows))};
}

Command print_copy_out(const UpstreamTable& table) {
  const std::string columns =
      join_text(table.columns, ", ", [](const catalog::UpstreamColumn& column) { return quoted_name(column.name); });
  return {table.is_partitioned ? fmt::format("COPY (SELECT {} FROM {}) TO STDOUT", columns, table.name)
                               : fmt::format("COPY {} ({}) TO STDOUT", table.name, columns)};
}

Command print_find_target(const std::string& name) {
  return {R"(
SELECT target, positions, to_regclass(target) IS NOT NULL, to_regclass(positions) IS NOT NULL
FROM parse_ident($1) parts,
  LATERAL (SELECT coalesce((SELECT nspname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                            WHERE c.oid = to_regclass($1)), parts[cardinality(parts) - 1], current_schema())) s(schema),
  format('%I.%I', schema, parts[cardinality(parts)]) target, format('%I.firn_sinks', schema) positions)",
          {name}};
}

Command print_create_positions(const Target& target) {
  return {fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (target regclass PRIMARY KEY, sink text NOT NULL, position text NOT NULL, "
      "is_created boolean NOT NULL, file oid)",
      target.positions)};
}

Command print_read_position(const Target& target) {
  return {fmt::format("SELECT sink, position, is_created, file IS NOT DISTINCT FROM pg_relation_filenode(target) "
                      "FROM {} WHERE target = to_regclass($1) FOR UPDATE",
                      target.positions),
          {target.table}};
}

Command print_note_file(const Target& target) {
  return {
      fmt::format("UPDATE {} SET file = pg_relation_filenode(target) WHERE target = to_regclass($1)", target.positions),
      {target.table}};
}

Command print_claim(const Target& target, const std::string& token, bool is_created) {
  return {fmt::format("WITH former AS (DELETE FROM {0} WHERE target NOT IN (SELECT oid FROM pg_class) "
                      "OR (sink = $2 AND target <> to_regclass($1))) "
                      "INSERT INTO {0} VALUES (to_regclass($1), $2, '', $3) "
                      "ON CONFLICT (target) DO UPDATE SET sink = $2, position = ''",
                      target.positions),
          {target.table, token, is_created ? "t" : "f"}};
}

Command print_move_position(const Target& target, const std::string& token, const std::string& from,
                            const std::string& to) {
  return {fmt::format("UPDATE {} SET position = $4 WHERE target = to_regclass($1) AND sink = $2 AND position = $3",
                      target.positions),
          {target.table, token, from, to}};
}

Command print_has_rows(const Target& target) { return {fmt::format("SELECT EXISTS (SELECT FROM {})", target.table)}; }

// The key is UNIQUE and not PRIMARY, since a group's key may be NULL.
Command print_create_target(const Target& target, const Names& columns, const Names& types, const Names& key) {
  Names items;
  for (std::size_t i = 0; i < columns.size(); ++i) items.push_back(quoted_name(columns[i]) + ' ' + types[i]);
  if (!key.empty()) items.push_back(fmt::format("UNIQUE ({})", name_list(key)));
  return {fmt::format("CREATE TABLE {0} ({1}); ALTER TABLE {0} REPLICA IDENTITY FULL", target.table,
                      join_text(items, ", "))};
}

Command print_target_columns(const Target& target) {
  return {
      "SELECT attname, atttypid, atttypmod, format_type(atttypid, atttypmod) FROM pg_attribute "
      "WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped",
      {target.table}};
}

Command print_add_column(const Target& target, const std::string& column, const std::string& type) {
  return {fmt::format("ALTER TABLE {} ADD COLUMN {} {}", target.table, quoted_name(column), type)};
}

Command print_change_type(const Target& target, const std::string& column, const std::string& type) {
  return {fmt::format("ALTER TABLE {} ALTER COLUMN {} TYPE {} USING NULL", target.table, quoted_name(column), type)};
}

// TRUNCATE would show a reader that began earlier an empty table.
Command print_delete_all(const Target& target) { return {fmt::format("DELETE FROM {}", target.table)}; }

Command print_copy_in(const Target& target, const Names& columns) {
  return {fmt::format("COPY {} ({}) FROM STDIN", target.table, name_list(columns))};
}

Command print_create_staging(const Target& target, const Names& columns) {
  return {
      fmt::format("DROP TABLE IF EXISTS {0}; CREATE TEMPORARY TABLE {0} ON COMMIT DELETE ROWS AS "
                  "SELECT {1}, true AS {2} FROM {3} WITH NO DATA",
                  kStaging, name_list(columns), kIsInserted, target.table)};
}

Command print_copy_to_staging() { return {fmt::format("COPY {} FROM STDIN", kStaging)}; }

// PostgreSQL cannot hash IS NOT DISTINCT FROM, so keys that have a NULL are compared as text.
Command print_staged_deletes(const Target& target, const Names& key, bool with_nulls) {
  const std::string has_null = join_text(
      key, " OR ", [](const std::string& column) { return fmt::format("t.{} IS NULL", quoted_name(column)); });
  const std::string stored = name_list(key, "t.");
  const std::string staged = name_list(key, "s.");
  return {fmt::format("DELETE FROM {} t USING {} s WHERE NOT s.{} AND {}", target.table, kStaging, kIsInserted,
                      with_nulls ? fmt::format("({}) AND ROW({})::text = ROW({})::text", has_null, stored, staged)
                                 : fmt::format("({}) = ({})", stored, staged))};
}

Command print_staged_inserts(const Target& target, const Names& columns) {
  return {fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}", target.table, name_list(columns), kStaging,
                      kIsInserted)};
}

}  // namespace firn::connectors::postgres
