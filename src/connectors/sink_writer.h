// The other system, as a sink sees it.
#pragma once

#include "connectors/job.h"

namespace firn::connectors {

/// The columns of a sink's table, and the positions of its key among them.
struct SinkColumns {
  std::vector<catalog::Field> fields;
  std::vector<std::size_t> key;
};

/// Writes changes in transactions, each of which also stores the position that it reaches. After any exception the
/// writer must be destroyed, which rolls back.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;

  /// Returns the position of the last committed transaction, or nothing if there has been none.
  virtual std::optional<SinkPosition> position() = 0;
  /// Whether the writer can replace all that it has written, without being told what that was.
  [[nodiscard]] virtual bool can_rewrite() const = 0;
  /// Whether the other system notices that two rows have the same key.
  [[nodiscard]] virtual bool checks_key() const = 0;

  /// If `is_whole`, the rows that follow are all of the table's.
  virtual void begin(const SinkColumns& columns, const SinkPosition& position, bool is_whole) = 0;
  /// The rows of one key come together, the deleted one first.
  virtual void write(const Row& row, bool is_inserted) = 0;
  /// Returns false, and rolls back, if the other system did not have the rows that were to be deleted.
  virtual bool commit() = 0;
};

/// Returns a value as JSON that any parser takes, with `null` for `undefined`, and strings for NaN and the infinities.
std::string standard_json(const Value& value, const Type& type);

}  // namespace firn::connectors
