#pragma once

#include <functional>
#include <map>
#include <string>

#include "plan/plan.h"

namespace firn::plan {

/// Writes plans as indented text, an operator to a line, for tests and for telling whether a plan has changed.
/// Columns are numbered as they are met, so two bindings of one query give the same text.
class TextWriter {
 public:
  using TableNames = std::function<std::string(ObjectId)>;

  /// If types are shown, two plans have the same text only if they give the same rows.
  enum class Types : std::uint8_t { Omitted, Shown };

  explicit TextWriter(Types types = Types::Omitted, TableNames names = {}) : types_(types), names_(std::move(names)) {}

  /// Returns the plan's text. Spools and shared definitions come first, each once, under a name.
  std::string write(const PlanRef& plan);
  std::string write(const ExprRef& expr);
  std::string write(const Column& column);
  std::string write(const Columns& columns);

 private:
  std::string tree(const PlanRef& plan, int depth);
  std::string name_of_part(const PlanRef& plan, std::string_view prefix);
  std::string line(const Plan& plan);
  [[nodiscard]] std::string suffix(const Type& type) const;
  std::string scan(const Plan& plan, const Scan& node);
  std::string projection(const Plan& plan, const Project& node);
  std::string ordering(const Ordering& order);
  std::string seek(const Seek& node);
  std::string aggregate_call(const AggregateCall& call);
  std::string window_call(const WindowCall& call);
  template <class Call, class ToText>
  std::string results(const Plan& plan, const std::vector<Call>& calls, ToText to_text);

  Types types_;
  TableNames names_;
  std::map<ColumnId, std::size_t> numbers_;
  std::map<PlanRef, std::string> parts_;
  std::string preamble_;
};

}  // namespace firn::plan
