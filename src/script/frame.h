// The variables of one run of a script.
#pragma once

#include "execution/session_state.h"
#include "sql/script.h"

namespace firn::script {

class Frame final : public execution::ScriptVariables {
 public:
  /// What one declaration holds.
  struct Cell {
    execution::Variable variable;
    /// The rows of a result set, of an open cursor, or of the loop whose record this is.
    execution::ResultRef rows;
    std::size_t next_row = 0;
    /// A record has a field for each column of `rows`.
    std::vector<execution::Variable> fields;
  };
  /// A variable, or the field of a record.
  struct Place {
    sql::Slot slot{};
    std::optional<std::string> field;
    bool operator==(const Place&) const = default;
  };

  Frame(const sql::Script& script, const execution::SessionState& state);

  Cell& operator[](sql::Slot slot) { return cells_[slot]; }
  void reset(sql::Slot slot);
  /// Converts the value to the variable's type, or gives it a type if it has none yet.
  void set(sql::Slot slot, execution::Variable value);

  /// From now on, names mean what they do in this fragment.
  void enter(const sql::Fragment& fragment) { scope_ = fragment.scope; }
  [[nodiscard]] std::optional<Place> place_of(const std::vector<std::string>& name) const;
  /// Returns null if the record has no such field.
  [[nodiscard]] const execution::Variable* at(const Place& place) const;

  [[nodiscard]] const execution::Variable* find(const std::vector<std::string>& name) const override;
  void assign(const std::string& name, const execution::Variable& value) override;

 private:
  const sql::Script& script_;
  const execution::SessionState& state_;
  std::vector<Cell> cells_;
  sql::Slot scope_ = 0;
};

}  // namespace firn::script
