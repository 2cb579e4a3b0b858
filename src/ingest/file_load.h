// Plans the load of one staged file into a table, and finds the records that cannot be loaded.
#pragma once

#include "bind/dml/dml.h"
#include "ingest/copy_options.h"
#include "ingest/staged_file.h"

namespace firn::ingest {

/// A record that cannot be loaded, or a file that cannot be read.
struct Rejection {
  ErrorCode code;
  std::string message;
  bool is_parsing = true;
  std::int64_t row = 0;  ///< Zero stands for the file as a whole.
  std::optional<std::string> column;
  // These three are not set for Parquet.
  std::optional<files::Place> place;
  std::optional<std::int64_t> start_line;
  std::optional<std::string> record;

  [[nodiscard]] Error as_error(std::string_view file) const;
};

/// How one file becomes rows of a table.
class FileLoad {
 public:
  struct Tactics {
    RowRequest::Reader reader = RowRequest::Reader::Tolerant;
    /// Whether to refuse whole numbers of more than 18 digits, which makes shorter ones much faster.
    bool narrow = false;
  };

  /// Throws if the statement does not suit the table or the format. The object must not outlive its arguments.
  FileLoad(const bind::DmlContext& context, storage::Statement& statement, const sql::CopyIntoTable& copy,
           const CopyOptions& options, const StagedFile& file, Tactics tactics);

  /// Returns a plan with a column for each of the table's fields. The tolerant reader leaves out the records on which
  /// the other readers fail.
  [[nodiscard]] plan::PlanRef rows() const;
  [[nodiscard]] std::optional<std::int64_t> expected_rows() const { return staged_.count; }

  // The remaining functions need the tolerant reader.

  void keep_first(std::int64_t records);
  struct Tally {
    std::int64_t records = 0, errors = 0;
  };
  [[nodiscard]] Tally tally() const;
  /// Returns the rejected records in the file's order.
  [[nodiscard]] std::vector<Rejection> rejections(storage::Store& store, std::optional<std::int64_t> most) const;

 private:
  [[nodiscard]] plan::Exprs read_values(const sql::CopyIntoTable& copy, const CopyOptions& options,
                                        RowRequest::Reader reader);
  /// Returns a plan of the rows, with a last column that says what is wrong with each.
  [[nodiscard]] plan::PlanRef judged() const;
  [[nodiscard]] Rejection rejection_of(storage::Store& store, const Row& row) const;
  [[nodiscard]] std::optional<std::size_t> field_for(std::size_t value) const;
  [[nodiscard]] std::string column_label(std::size_t value) const;
  void locate(std::vector<Rejection>& rejections, const std::vector<Row>& rows) const;

  bind::DmlContext context_;
  storage::Statement& statement_;
  const StagedFile& file_;
  bool tolerant_;
  StagedRows staged_;
  std::vector<catalog::Field> fields_;
  plan::Exprs values_;  ///< There is one value for each of `fields_`.
};

}  // namespace firn::ingest
