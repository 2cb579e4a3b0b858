// Describes rows that lie in a data lake, and that only a cluster can read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "types/type.h"

namespace firn::plan {

struct LakeColumn {
  /// How the lake holds the values, where that differs from Firn's type.
  enum class Form : std::uint8_t {
    Plain,
    Nanoseconds,   ///< A count of them, in 64 bits.
    Microseconds,  ///< A count of them, with three decimals.
    UncheckedText,
    Nested,  ///< An array, a map or a row, which is read as JSON text.
  };

  std::string name;
  Type type;
  Form form = Form::Plain;
  /// For a column of Parquet files, these are Iceberg's name for its type, and its field id. For a nested
  /// column, the type is the one from which the engine makes JSON.
  std::string stored_type;
  int id = 0;

  bool operator==(const LakeColumn&) const = default;
};

struct LakeFile {
  std::string url;
  std::int64_t bytes = 0, rows = 0;
};

/// An Iceberg table that other programs write.
struct LakeTable {
  /// An empty name means the engine's own catalog.
  std::string catalog;
  std::string schema, name;
};

struct LakeSnapshot {
  LakeTable table;
  std::int64_t id = 0;
  /// If this is set, only the rows of these data files are read.
  std::optional<std::vector<std::string>> files;
};

struct LakeRows {
  std::vector<LakeColumn> columns;
  std::variant<std::vector<LakeFile>, LakeSnapshot> source;
};

}  // namespace firn::plan
