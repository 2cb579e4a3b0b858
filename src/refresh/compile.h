#pragma once

#include <functional>
#include <set>

#include "bind/definition.h"
#include "delta/stage.h"
#include "engine/engine.h"
#include "refresh/change_plans.h"
#include "refresh/history/profile.h"

// Turns a dynamic table's bound query into the plan that its refreshes run.
namespace firn::refresh {

/// A table that a query scans. One dynamic table may be read both inside and outside a refresh boundary.
struct Input {
  ObjectId table{};
  bool behind_boundary = false;

  auto operator<=>(const Input&) const = default;
};

/// A dynamic table's query, ready to refresh. It depends on the catalog alone, and so serves many refreshes.
struct Compiled {
  std::vector<catalog::Field> fields;
  std::vector<Input> inputs;
  /// The query, with its ties broken and a column for each field.
  plan::PlanRef whole;
  /// The audit columns: fields that hold only a reading of the clock, and so are computed on read and not stored.
  std::map<FieldId, plan::ExprRef> audit;
  /// The query without the audit columns. `layout` says where its columns are stored.
  plan::PlanRef stored;
  engine::Layout layout;
  plan::Exprs clock_readings;
  /// Whether the query reads an audit column behind a refresh boundary. Such a value changes without a new version.
  bool never_unchanged = false;
  bool reads_commit_times = false;

  /// The refresh stages. There are none if the mode is FULL or CUSTOM_INCREMENTAL, or if `obstacle` says why there can
  /// be none.
  delta::Stages stages;
  std::optional<Error> obstacle;
  std::shared_ptr<ChangePlans> change_plans = std::make_shared<ChangePlans>();
  std::shared_ptr<LastProfile> last_profile = std::make_shared<LastProfile>();
  /// The filters that, if selective, let the stages skip some groups. They are keyed by the hashes that a PlanShape
  /// has.
  std::map<std::uint64_t, plan::PlanRef> narrowing_filters;
  /// Likewise the keys of the groups that, if long, are worth storing for an ordered index.
  std::map<std::uint64_t, plan::PlanRef> groupings;

  /// Stored rows and state are valid only for the plan that made them.
  std::uint64_t plan_hash = 0;
  bind::RowTest frozen;

  /// Describes a query that has gained columns which it only copies from its inputs, as `SELECT *` does. It has the
  /// hash of the plan without them, and the copied fields. Rows made by that plan stay valid while those fields were
  /// all NULL.
  struct Growth {
    std::uint64_t plan_hash = 0;
    std::set<std::pair<ObjectId, FieldId>> copied;
  };
  std::optional<Growth> growth;

  [[nodiscard]] std::vector<FieldId> stored_fields() const;
  [[nodiscard]] bool has_frozen_region() const { return !plan::is_constant(frozen.condition, false); }
};
using CompiledRef = std::shared_ptr<const Compiled>;

/// Gives what an input compiled to if it is a dynamic table, and null otherwise.
using InputPlans = std::function<CompiledRef(const Input&)>;
/// Compiles a bound query. Columns that `table` already has keep their field ids where their types allow.
CompiledRef compile(const catalog::Catalog& catalog, const catalog::Relation& table, const bind::BoundDefinition& bound,
                    const InputPlans& compiled_input);

/// Whether `table` reads this input's latest rows, as across a refresh boundary, because either's scheduler is off.
bool is_detached(const catalog::Relation& table, const catalog::Relation& input);

engine::Layout stage_layout(const delta::RefreshStage& stage);

}  // namespace firn::refresh
