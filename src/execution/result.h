#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/object_kind.h"
#include "types/conventions.h"
#include "types/type.h"
#include "types/value.h"

// What a statement returns to its client.
namespace firn::execution {

struct ResultColumn {
  std::string name;
  Type type;
  bool nullable = true;
};

/// The kinds of statement that drivers tell apart.
enum class Verb : std::uint8_t {
  Ddl,
  Select,
  Insert,
  MultiInsert,
  Update,
  Delete,
  Merge,
  Copy,
  Unload,
  AlterSession,
  Use,
  Show,
  Describe,
  List,
  Transaction,
  Get,
  Put,
  Remove
};

/// A PUT or GET that the client is to carry out.
struct Transfer {
  /// The client's path, as the statement has it.
  std::string local;
  /// The stage's folder, as an absolute path.
  std::string folder;
  /// The files to GET, within `folder`.
  std::vector<std::string> files;
  std::string source_compression;
  bool auto_compress = false;
  bool overwrite = false;
};

class ResultPages;
struct Settings;

/// What a statement returns. DDL gives one row with a `status`, and DML its counts.
struct Result {
  enum class Kind : std::uint8_t { Query, Dml, Status };
  Kind kind = Kind::Query;
  std::vector<ResultColumn> columns;
  std::vector<Row> rows;
  std::string query_id;
  /// The zone in which to show TIMESTAMP_LTZ values.
  std::string time_zone = "UTC";
  Conventions conventions;
  int json_indent = 0;
  Verb verb = Verb::Ddl;
  std::size_t bind_count = 0;
  /// The rows are here, and not in `rows`, if they are many and the request was `paged`.
  std::shared_ptr<const ResultPages> pages;
  std::optional<Transfer> transfer;
  /// The session's settings, as the statement left them.
  std::shared_ptr<const Settings> settings;

  [[nodiscard]] std::vector<Type> types() const {
    std::vector<Type> all;
    for (const ResultColumn& column : columns) all.push_back(column.type);
    return all;
  }
  [[nodiscard]] std::size_t row_count() const;
  /// Returns the sum of the DML counts whose names start with `name`, or zero for any other statement.
  [[nodiscard]] std::int64_t count_of(std::string_view name) const;
  /// Returns a cell as text, in the session's output formats.
  [[nodiscard]] std::string text_of(const Row& row, std::size_t column) const {
    return output_text(row[column], columns[column].type, time_zone, conventions);
  }
};

/// Results are shared, because the session keeps recent ones for RESULT_SCAN.
using ResultRef = std::shared_ptr<const Result>;

/// Returns the one row with which DDL answers.
Result status(std::string text = "Statement executed successfully.");
Result already_exists(std::string_view name);
/// Returns a status such as `Table T successfully created.`
Result created(sql::ObjectKind kind, std::string_view name);

}  // namespace firn::execution
