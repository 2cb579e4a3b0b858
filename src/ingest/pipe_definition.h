// The COPY statement of a pipe.
#pragma once

#include <optional>
#include <string>

#include "bind/names.h"
#include "sql/statement.h"

namespace firn::ingest {

class PipeCopy {
 public:
  /// The pipe must outlive this object, whose syntax tree points into the pipe's text.
  explicit PipeCopy(const catalog::Pipe& pipe);

  [[nodiscard]] const sql::CopyIntoTable& copy() const { return std::get<sql::CopyIntoTable>(statement_.node); }
  [[nodiscard]] std::optional<std::string> pattern() const;
  /// Returns the qualified name of the table, which need not exist.
  [[nodiscard]] std::string table_name(const catalog::Catalog& catalog, const catalog::Pipe& pipe) const;
  /// Throws unless a pipe can run the statement, and the roles may read its stage and add to its table. It reads no
  /// file, and contacts no host. Returns the table.
  const catalog::Relation& check(const bind::Names& names) const;  // NOLINT(modernize-use-nodiscard)

 private:
  sql::Statement statement_;
};

}  // namespace firn::ingest
