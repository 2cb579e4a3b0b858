// Plans how the columns of surveyed files become those of a table.
#pragma once

#include <vector>

#include "ingest/loader/load_target.h"
#include "ingest/loader/survey.h"

namespace firn::ingest::loader {

/// Thrown when a column can be read in two ways, and the user must say which. A sample may raise a question that the
/// whole file answers.
struct OpenQuestion : Error {
  explicit OpenQuestion(const Error& error) : Error(error) {}
};

/// Matches the files' columns to the table's, and converts their values.
class LoadPlan {
 public:
  /// `table` is null if it is to be created. Throws an OpenQuestion, or another Error if a column matches none of the
  /// table's. The plan must not outlive the surveys.
  LoadPlan(const std::vector<Survey>& files, const FileHints& hints, const catalog::Relation* table,
           std::string time_zone);

  [[nodiscard]] NamedRows rows() const;
  /// Returns the rows of one file.
  [[nodiscard]] plan::PlanRef rows_of(std::size_t file) const;
  /// Throws, naming the place, if a field of that file does not fit its column.
  void check(std::size_t file, std::int64_t line, std::size_t column, std::optional<std::string_view> text) const;
  /// Returns sentences about the columns that this file is the first to make text, where that may surprise.
  [[nodiscard]] std::vector<std::string> remarks(std::size_t file) const;

 private:
  struct Target {
    std::string name;
    Type type;
    bool nullable = true;
    /// Whether the type comes from values, and so needs room for those of later files.
    bool inferred = false;
    bool has_remark = false;
  };
  /// What becomes of one column of one file.
  struct Route {
    std::optional<std::size_t> target;  ///< A column with neither a name nor a value has no target.
    Spelling spelling;
    std::string remark;
  };

  Route route(const Survey& file, std::size_t column, const FileHints& hints, const catalog::Relation* table);
  [[nodiscard]] plan::ExprRef read(const Survey& file, std::size_t column, const plan::Columns& raw,
                                   const Route& route) const;

  const std::vector<Survey>& files_;
  std::string time_zone_;
  /// The types that the user gives for a new table, by the loose names of their columns.
  std::map<std::string, Type> given_types_;
  std::vector<Target> targets_;
  std::vector<std::vector<Route>> routes_;
  /// Whether each document goes whole into the table's one column.
  bool whole_documents_ = false;
};

}  // namespace firn::ingest::loader
