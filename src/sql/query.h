#pragma once

#include "sql/expr.h"

// The syntax tree of queries.
namespace firn::sql {

struct TableRef;
using TableRefPtr = std::shared_ptr<const TableRef>;

/// What AT, BEFORE or END names.
struct TimePoint {
  enum class Kind : std::uint8_t { Timestamp, Offset, Statement, Stream };
  Kind kind{};
  ExprPtr value;
  bool before = false;
};

struct ChangesClause {
  bool append_only = false;
  std::optional<TimePoint> end;
};

struct NamedTable {
  Name name;
  bool behind_boundary = false;
  std::optional<TimePoint> at;
  std::optional<ChangesClause> changes;  ///< CHANGES reads the changes since `at`, or else since the last refresh.
};
/// `@stage/path`, `@%table/path`, `@~/path`, or a cloud URL.
struct StageLocation {
  enum class Kind : std::uint8_t { Named, Table, User, Url };
  Kind kind{};
  Name name;
  std::string path;  ///< The prefix of the files' names, or the whole URL.
};

struct StageTable {
  StageLocation location;
  std::optional<std::string> format, pattern;  ///< These have the form of option values.
  /// The highest `$n` in the statement, and its METADATA$ names.
  std::size_t width = 0;
  std::vector<std::string> metadata;
  bool directory = false;  ///< This is DIRECTORY(@stage), which has a row for each file.
};

struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};
struct TableFunction {
  Call call;
};
/// A comma is a join without a condition. Joins of every kind group from the left.
struct Join {
  enum class Kind : std::uint8_t { Inner, Left, Right, Full, AsOf };
  Kind kind = Kind::Inner;
  TableRefPtr left, right;
  bool natural = false;
  ExprPtr on;
  Identifiers using_columns;
  ExprPtr match_condition;
};

struct SelectItem {
  ExprPtr expr;
  std::optional<std::string> alias;
};

struct Pivot {
  TableRefPtr input;
  SelectItem aggregate;
  Identifier column;
  /// The listed values. Without a list they are the rows of `values_query`, and without that every value (ANY).
  std::vector<SelectItem> values;
  QueryPtr values_query;
  OrderBy any_order;
  ExprPtr default_on_null;
};
struct Unpivot {
  TableRefPtr input;
  bool include_nulls = false;
  Identifier value_column, name_column;
  std::vector<SelectItem> columns;
};

/// SAMPLE: a percentage of the rows, or a number of them.
struct Sample {
  ExprPtr size;
  bool counts_rows = false;
  ExprPtr seed;
};

struct TableRef {
  std::variant<NamedTable, StageTable, DerivedTable, TableFunction, Join, Pivot, Unpivot> node;
  Location location;
  std::optional<std::string> alias;
  Identifiers column_aliases;
  std::optional<Sample> sample;
};

struct GroupBy {
  bool all = false;
  /// The grouping sets, with ROLLUP and CUBE written out. A plain GROUP BY is one set.
  std::vector<Exprs> sets;
  /// ROLLUP, CUBE or GROUPING SETS, if one was used.
  std::optional<Identifier> extension;
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  TableRefPtr from;
  ExprPtr where;
  std::optional<GroupBy> group_by;
  ExprPtr having, qualify;
};
struct Values {
  std::vector<Exprs> rows;
};
/// One operator between two or more queries, from left to right.
struct SetOperation {
  enum class Kind : std::uint8_t { UnionAll, Union, Except, Intersect };
  Kind kind;
  bool by_name = false;
  Identifier keyword;
  std::vector<QueryPtr> inputs;
};
/// A query in parentheses that has clauses of its own as well as those outside them.
struct Nested {
  QueryPtr query;
};

struct CommonTable {
  Identifier name;
  Identifiers columns;
  QueryPtr query;
};

struct Limit {
  ExprPtr count, offset;  ///< Either may be null.
  Location location;
};

struct Query {
  std::variant<Select, Values, SetOperation, Nested> body;
  Location location;
  std::vector<CommonTable> with;
  bool recursive = false;
  OrderBy order_by;
  std::optional<Limit> limit;
};

}  // namespace firn::sql
