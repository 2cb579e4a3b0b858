// Dynamic tables as objects. refresh/ keeps them fresh.
#pragma once

#include "execution/statement_context.h"
#include "refresh/explain/prediction.h"

namespace firn::objects {

/// A dynamic table that a statement would touch, and what its next refresh would then do.
struct PredictedTable {
  std::string_view operation;
  refresh::TableName name;
  std::optional<refresh::Prediction> refresh;  ///< A table that is dropped has none.
};
// These check a statement as running it would, and apply nothing. `name` is one of those in the ALTER.
PredictedTable predict_after(const execution::StatementContext& ctx, const sql::Create& create);
PredictedTable predict_after(const execution::StatementContext& ctx, const sql::Alter& alter, const sql::Name& name);

void authorize(const execution::StatementContext& ctx, const catalog::Catalog& catalog, const sql::Explain& explain);
execution::Result execute(const execution::StatementContext& ctx, const sql::Explain& explain);

}  // namespace firn::objects
