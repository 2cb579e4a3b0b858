// All the SQL that Firn sends to PostgreSQL. A table's name is given as PostgreSQL itself has quoted it.
#pragma once

#include "connectors/postgres/connection.h"

namespace firn::connectors::postgres {

using Names = std::vector<std::string>;

/// Fixes the forms in which values are written, and lifts the timeouts that would end a long copy.
Command print_session_settings();
/// `statement` is BEGIN, COMMIT or ROLLBACK.
inline Command print_control(std::string_view statement) { return {std::string(statement)}; }
/// Returns a place in the log as PostgreSQL writes it, and back.
std::string lsn_text(std::uint64_t lsn);
std::uint64_t parse_lsn(const std::string& text);

// These are for sources.

/// Gives `wal_level`, and the place up to which the log is on disk.
Command print_log_status();
/// Gives a row for each name: a JSON object that describes the table, or NULL if there is none.
Command print_inspection(const Names& tables, const std::string& publication);
/// Gives whether the table or partition with this id has no rows at all, not even dead ones.
Command print_is_empty(const std::string& id);
/// Gives the most digits after the point that any value of the column has.
Command print_largest_scale(const catalog::UpstreamTable& table, const std::string& column);
Command print_create_publication(const std::string& name, const std::vector<catalog::UpstreamTable>& tables);
Command print_drop_publication(const std::string& name);
/// Gives the slot's name, the place where it starts, and the name of a snapshot as of that place.
Command print_create_slot(const std::string& name);
/// Makes a copy of a slot that ends with the connection.
Command print_temporary_copy(const std::string& slot, const std::string& copy);
/// Gives how far the slot has been confirmed, and `wal_status`; or no row if there is no such slot.
Command print_slot_status(const std::string& name);
/// Ends the process that is reading the slot, if there is one.
Command print_free_slot(const std::string& name);
Command print_drop_slot(const std::string& name);
Command print_start_replication(const std::string& slot, std::uint64_t lsn, const std::string& publication);
Command print_begin_at(const std::string& snapshot);
Command print_lock(const std::vector<catalog::UpstreamTable>& tables);
Command print_copy_out(const catalog::UpstreamTable& table);

// These are for sinks.

/// The table that a sink writes, and the table of positions beside it.
struct Target {
  std::string table, positions;
};

/// Gives the two names of a Target, and whether each of those tables exists.
Command print_find_target(const std::string& name);
Command print_create_positions(const Target& target);
/// Gives the token of the sink that writes the table, its position, whether a sink created the table, and whether it
/// still has the file that was noted; or no row. It waits for a write in progress.
Command print_read_position(const Target& target);
/// Notes the table's file, which TRUNCATE replaces.
Command print_note_file(const Target& target);
/// Makes the table this sink's, with no position.
Command print_claim(const Target& target, const std::string& token, bool is_created);
/// Writes one row if the table is still this sink's and at the old position.
Command print_move_position(const Target& target, const std::string& token, const std::string& from,
                            const std::string& to);
Command print_has_rows(const Target& target);
Command print_create_target(const Target& target, const Names& columns, const Names& types, const Names& key);
/// Gives each column's name, its type's id and modifier, and that type as it is declared.
Command print_target_columns(const Target& target);
Command print_add_column(const Target& target, const std::string& column, const std::string& type);
Command print_change_type(const Target& target, const std::string& column, const std::string& type);
Command print_delete_all(const Target& target);
Command print_copy_in(const Target& target, const Names& columns);
/// Makes the temporary table through which changes go. After the columns it has whether the row is inserted.
Command print_create_staging(const Target& target, const Names& columns);
Command print_copy_to_staging();
/// Deletes the rows of the staged deletes: those whose key has a NULL, or the others.
Command print_staged_deletes(const Target& target, const Names& key, bool with_nulls);
Command print_staged_inserts(const Target& target, const Names& columns);

}  // namespace firn::connectors::postgres
