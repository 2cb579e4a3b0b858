#pragma once

#include <vector>

#include "cli/files/survey.h"

namespace firn::cli {

/// A column can be read in two ways, and the user must say which. A sample may raise one that the whole file answers.
struct OpenQuestion : Error {
  explicit OpenQuestion(const Error& error) : Error(error) {}
};

/// How the columns of surveyed files become those of a table.
class LoadPlan {
 public:
  /// `table` is null if it is to be created. Throws if a column has no place, or an OpenQuestion. The plan must not
  /// outlive the surveys.
  LoadPlan(const std::vector<Survey>& files, const FileHints& hints, const catalog::Relation* table,
           std::string time_zone);

  [[nodiscard]] session::NamedRows rows() const;
  /// The rows of one file.
  [[nodiscard]] plan::PlanRef rows_of(std::size_t file) const;
  /// Throws, naming the place, if a field of that file does not fit its column.
  void check(std::size_t file, std::int64_t line, std::size_t column, std::optional<std::string_view> text) const;
  /// Sentences about the columns that this file is the first to make text, where that may surprise.
  [[nodiscard]] std::vector<std::string> remarks(std::size_t file) const;

 private:
  struct Target {
    std::string name;
    Type type;
    bool nullable = true;
    /// The type comes from values, and is to have room for those of later files.
    bool inferred = false;
    bool has_remark = false;
  };
  /// What becomes of one column of one file.
  struct Route {
    std::optional<std::size_t> target;  ///< Empty for a column with neither a name nor a value.
    Spelling spelling;
    std::string remark;
  };

  Route route(const Survey& file, std::size_t column, const FileHints& hints, const catalog::Relation* table);
  [[nodiscard]] plan::ExprRef read(const Survey& file, std::size_t column, const plan::Columns& raw,
                                   const Route& route) const;

  const std::vector<Survey>& files_;
  std::string time_zone_;
  /// Those that the user gives for a new table, by the loose names of their columns.
  std::map<std::string, Type> given_types_;
  std::vector<Target> targets_;
  std::vector<std::vector<Route>> routes_;
  /// Each document goes whole into the table's one column.
  bool whole_documents_ = false;
};

}  // namespace firn::cli
