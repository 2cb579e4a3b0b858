#include "refresh/explain/obstacles.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "bind/subquery_limits.h"
#include "refresh/explain/disclosure.h"
#include "refresh/explain/unique_keys.h"

namespace firn::refresh {
namespace {

using bind::Construct;
using Kind = Construct::Kind;

std::string place(const Construct& construct) {
  if (!construct.secure_object.empty()) return fmt::format("that the secure object {} calls", construct.secure_object);
  return fmt::format("{} on line {}{}", construct.name, construct.location.line,
                     construct.view.empty() ? "" : " of the view " + construct.view);
}

const char* queries_with(Kind kind) {
  switch (kind) {
    case Kind::Subquery:
      return "with subquery expressions";
    case Kind::Lateral:
      return "with lateral joins";
    case Kind::OuterJoinWithoutEquality:
      return "containing outer joins with non-equality predicates";
    case Kind::AsOfJoin:
      return "with ASOF JOIN";
    case Kind::ExceptOrIntersect:
      return "with MINUS, EXCEPT or INTERSECT";
    case Kind::GroupingSets:
      return "with ROLLUP, CUBE or GROUPING SETS";
    case Kind::Limit:
      return "with LIMIT";
    case Kind::Unpivot:
      return "with UNPIVOT";
    case Kind::RecursiveCte:
      return "with recursive CTEs";
    case Kind::Generator:
      return "with row generators";
    case Kind::FlattenSequence:
      return "that select FLATTEN's SEQ column";
    case Kind::Percentile:
      return "with exact percentiles";
    case Kind::ApproximationInFilter:
      return "with approximate aggregates outside the select list";
    case Kind::TableFunction:
      return "with user-defined table functions";
    case Kind::AnyValue:
    case Kind::VolatileFunction:
    case Kind::ContextFunction:
    case Kind::ClockInSelectList:
      break;
  }
  return nullptr;
}

Error obstacle_of(const Construct& construct) {
  if (!construct.secure_object.empty()) {
    return {errc::kNotIncremental,
            fmt::format("Change tracking is not supported on the secure object {}.", construct.secure_object)};
  }
  if (const char* phrase = queries_with(construct.kind)) {
    return {errc::kNotIncremental,
            fmt::format("Change tracking is not supported on queries {}. ({})", phrase, place(construct)),
            construct.location};
  }
  return {errc::kNotDeterministic,
          fmt::format("Query contains the function '{}', but change tracking is not supported on queries with "
                      "non-deterministic functions. ({})",
                      construct.name, place(construct)),
          construct.location};
}

const catalog::Relation* dynamic_table(const bind::Dependency& dependency, const catalog::Catalog& catalog) {
  const auto* relation = catalog.get<catalog::Relation>(dependency.id);
  const bool linked =
      relation != nullptr && relation->kind() == catalog::RelationKind::DynamicTable && !dependency.behind_boundary;
  return linked ? relation : nullptr;
}

}  // namespace

Error firn_obstacle(const bind::BoundDefinition& bound, std::string_view no_rule) {
  const auto found = std::ranges::find(bound.constructs, Kind::VolatileFunction, &Construct::kind);
  return found != bound.constructs.end() ? obstacle_of(*found) : Error(errc::kNotIncremental, std::string(no_rule));
}

std::optional<Error> snowflake_obstacle(const bind::BoundDefinition& bound, const catalog::Catalog& catalog,
                                        catalog::RefreshMode configured) {
  const auto first = std::ranges::min_element(bound.constructs, {}, [](const Construct& construct) {
    return std::tuple(!construct.view.empty(), construct.location.line, construct.location.position);
  });
  if (first != bound.constructs.end()) return obstacle_of(*first);
  for (const bind::Dependency& dependency : bound.dependencies) {
    const catalog::Relation* input = dynamic_table(dependency, catalog);
    if (input == nullptr || input->dynamic().mode != catalog::RefreshMode::Full) continue;
    // Snowflake can follow some FULL tables, but its AUTO never chooses to.
    if (configured == catalog::RefreshMode::Auto ||
        (input->dynamic().frozen_where.empty() && !has_derived_key(catalog, *input))) {
      return Error(errc::kFullUpstream,
                   fmt::format("Change tracking is not supported on dynamic tables with 'FULL' REFRESH_MODE unless the "
                               "Dynamic Table has FROZEN WHERE constraint specified. ({})",
                               input_name(catalog, dependency)));
    }
  }
  return std::nullopt;
}

std::optional<Error> snowflake_refusal(const bind::BoundDefinition& bound, const catalog::Catalog& catalog) {
  for (const bind::Dependency& dependency : bound.dependencies) {
    const catalog::Relation* input = dynamic_table(dependency, catalog);
    if (input != nullptr && !dependency.direct) {
      return Error(errc::kInvalidDynamicTable,
                   fmt::format("A dynamic table cannot read a view that reads the dynamic table '{}', unless the view "
                               "is inside DYNAMIC_TABLE_REFRESH_BOUNDARY.",
                               input_name(catalog, dependency)));
    }
  }
  for (const Construct& construct : bound.constructs) {
    const bool personal = construct.name == "CURRENT_USER" || construct.name == "CURRENT_SESSION";
    if (construct.kind == Kind::AnyValue || (construct.kind == Kind::ContextFunction && personal)) {
      return Error(errc::kNotDeterministic,
                   fmt::format("Dynamic tables do not support the function {}.", place(construct)));
    }
    if (construct.kind == Kind::VolatileFunction && construct.name == "SAMPLE") {
      return Error(errc::kInvalidDynamicTable,
                   fmt::format("Dynamic tables do not support the clause {}.", place(construct)));
    }
  }
  return bind::unsupported_subquery(bound.plan);
}

std::optional<Error> snowflake_refusal_of_custom(const bind::BoundDefinition& bound) {
  const auto found = std::ranges::find(bound.constructs, Kind::TableFunction, &Construct::kind);
  if (found == bound.constructs.end()) return bind::unsupported_subquery(bound.plan);
  return Error(errc::kInvalidDynamicTable,
               fmt::format("REFRESH USING does not support the table function {}.", place(*found)));
}

}  // namespace firn::refresh
