// A function or procedure in Python or JavaScript, with all that a worker needs to run it.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "sql/language.h"
#include "types/type.h"

namespace firn::workers {

struct Code {
  enum class Kind : std::uint8_t {
    Scalar,
    /// A table function that is given each row as a partition of its own.
    TableOfRow,
    /// A table function whose one argument is an ARRAY of a partition's rows, each an ARRAY of arguments.
    TableOfPartition,
    Procedure,
  };
  struct Column {
    std::string name;
    Type type;
  };
  struct File {
    std::string name, digest;
  };

  Kind kind{};
  sql::Language language{};
  std::string name, handler, body;
  std::vector<Column> parameters;
  /// A single result has one column. A table's may be none, if it can be any table.
  std::vector<Column> results;
  bool returns_table = false;
  /// Whether a NULL argument gives NULL without a call.
  bool strict = false;
  std::vector<std::string> packages;
  std::vector<File> imports;
  std::string time_zone;
  /// Says whose data the code gets. Code can remember what it was given, so two audiences never share a worker.
  std::string audience;

  /// Returns the JSON that plans hold and workers read. A plan thus changes whenever the code does.
  [[nodiscard]] std::string text() const;
  static Code from_text(std::string_view text);
  /// Returns an error that names the code and its language.
  [[nodiscard]] Error failure(std::string_view cause) const;
};

}  // namespace firn::workers
