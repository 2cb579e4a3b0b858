// The shell's completion of keywords, functions and catalog names.
#include <set>

#include "base/strings.h"
#include "bind/functions/registry.h"
#include "bind/names.h"
#include "cli/local_worker.h"
#include "sql/keywords.h"

namespace firn::cli {

Answer carry_out(const RequestContext& ctx, const CompleteWord& request) {
  const std::string& word = request.word;
  const bool lower = word == ascii_lower(word);
  std::set<std::string> found;
  const auto offer = [&](std::string_view name) {
    if (!starts_ignoring_case(name, word)) return;
    found.insert(lower && !name.starts_with('"') ? ascii_lower(name) : std::string(name));
  };
  const catalog::CatalogRef catalog = ctx.session.instance().store().catalog();
  const bind::Names names = ctx.session.names(*catalog);
  for (const auto& [id, object] : catalog->objects()) {
    if (!names.sees(catalog::base_of(*object))) continue;
    const auto* relation = std::get_if<catalog::Relation>(object.get());
    offer(catalog::display_name(catalog::base_of(*object).name));
    if (relation == nullptr) continue;
    for (const catalog::Field& field : relation->fields) offer(catalog::display_name(field.name));
  }
  if (!request.after_dot) {
    for (const std::string_view keyword : sql::keywords()) offer(keyword);
    for (const bind::FunctionInfo& function : bind::all_functions()) offer(function.name);
  }
  return {.completions = {found.begin(), found.end()}};
}

}  // namespace firn::cli
