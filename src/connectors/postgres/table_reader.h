// Reads the rows of one upstream table as those of its copy.
#pragma once

#include "connectors/job.h"
#include "connectors/postgres/values.h"

namespace firn::connectors::postgres {

/// Returns the field for an upstream column, with a new id from `table`. The type is text if TEXT_COLUMNS says so.
catalog::Field new_field(catalog::Relation& table, const catalog::UpstreamColumn& column, bool is_text);

/// Whether an item of TEXT_COLUMNS names this column, as `table.column` or `schema.table.column`.
bool names_column(std::string_view item, std::string_view schema, std::string_view table, std::string_view column);

class TableReader {
 public:
  TableReader(const Job& job, const catalog::UpstreamTable& upstream, const catalog::Relation& table);

  /// Throws Stopped if the field cannot hold the value.
  void read(std::size_t column, std::optional<std::string_view> text, Value& value) const {
    if (!text) {
      value = {};
    } else if (!readers_[column].read(*text, value)) {
      throw unfit(column);
    }
  }
  /// Reads a line of COPY, without its line break.
  void read_line(std::string_view line, Row& row);
  [[nodiscard]] const catalog::UpstreamTable& upstream() const { return upstream_; }
  [[nodiscard]] const std::vector<Type>& types() const { return types_; }

 private:
  [[nodiscard]] Stopped unfit(std::size_t column) const;

  const Job& job_;
  catalog::UpstreamTable upstream_;
  std::vector<Type> types_;
  std::vector<ValueReader> readers_;
  std::string unescaped_;
};

}  // namespace firn::connectors::postgres
