// `firn verify`: it checks that dynamic tables equal their queries.
#include <fmt/core.h>

#include "base/join.h"
#include "bind/names.h"
#include "cli/attachment.h"
#include "cli/local_worker.h"
#include "cli/options.h"
#include "types/instant_value.h"

namespace firn::cli {
namespace {

using Outcome = refresh::Verification::Outcome;

std::vector<catalog::Relation> chosen_tables(const RequestContext& ctx, const catalog::Catalog& catalog,
                                             const std::vector<std::string>& names) {
  // Whoever can read the data directory checks all of it, unless they name a role.
  const bool unlimited = ctx.session.context().user.empty() && ctx.session_options.context.role.empty();
  const catalog::Access access = unlimited ? catalog::Access(catalog, {}) : ctx.session.names(catalog).access();
  std::vector<catalog::Relation> tables;
  for (const std::string& name : names) {
    const catalog::Relation& table = tables.emplace_back(ctx.session.relation(name));
    if (table.kind() != catalog::RelationKind::DynamicTable)
      throw Error(errc::kInvalidValue, fmt::format("'{}' is not a dynamic table.", catalog.qualified_name(table)));
    access.require(table, "SELECT");
  }
  if (!names.empty()) return tables;
  for (const catalog::Relation* table : catalog.all<catalog::Relation>()) {
    if (table->kind() == catalog::RelationKind::DynamicTable && access.sees(*table) && access.allows(*table, "SELECT"))
      tables.push_back(*table);
  }
  return tables;
}

Row report_row(const std::string& name, const refresh::Verification& found) {
  Value timestamp;
  if (found.data_timestamp) timestamp = timestamp_value(*found.data_timestamp);
  if (found.outcome == Outcome::Unchecked)
    return {name, std::string(name_of(found.outcome)), timestamp, {}, {}, {}, found.reason};
  return {name,
          std::string(name_of(found.outcome)),
          timestamp,
          Int128{found.rows},
          Int128{found.missing},
          Int128{found.extra},
          {}};
}

}  // namespace

Answer carry_out(const RequestContext& ctx, const VerifyTables& request) {
  session::Instance& instance = ctx.session.instance();
  const catalog::CatalogRef catalog = instance.store().catalog();
  execution::Result report{.columns = {{"table", Type::varchar()},
                                       {"result", Type::varchar()},
                                       {"data_timestamp", Type::timestamp_ltz()},
                                       {"rows", Type::counter()},
                                       {"missing", Type::counter()},
                                       {"extra", Type::counter()},
                                       {"reason", Type::varchar()}}};
  Status status = Status::Success;
  for (const catalog::Relation& table : chosen_tables(ctx, *catalog, request.names)) {
    const std::string name = catalog->qualified_name(table);
    try {
      const refresh::Verification found =
          instance.dynamic_tables().verify(table.id, ctx.console.step("Verifying " + name));
      if (found.outcome == Outcome::Different) status = Status::Failure;
      report.rows.push_back(report_row(name, found));
    } catch (const Error& error) {
      if (error.code() == errc::kCancelled) throw;
      status = Status::Failure;
      report.rows.push_back({name, std::string("FAILED"), {}, {}, {}, {}, std::string(error.what())});
    }
  }
  if (request.prints) ctx.print(report);
  const auto outcome = [&](const Row& row) {
    return report.text_of(row, 1) + (is_null(row.back()) ? "" : ". " + report.text_of(row, row.size() - 1));
  };
  return {status, join_text(report.rows, ", ", outcome)};
}

Status run_verify(const Options& options, const std::vector<std::string>& tables) {
  return Attachment(for_looking(options)).perform(VerifyTables{tables}).status;
}

}  // namespace firn::cli
