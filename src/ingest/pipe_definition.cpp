#include "ingest/pipe_definition.h"

#include <fmt/format.h>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "execution/options.h"
#include "execution/statements/dml.h"
#include "ingest/copy_options.h"
#include "ingest/stage_files.h"
#include "sql/parser.h"

namespace firn::ingest {
namespace {

Error not_for_pipes(std::string_view what) {
  return compilation_error(errc::kInvalidValue, fmt::format("A pipe cannot have {}.", what));
}

void check_pipe_options(const bind::Names& names, const sql::CopyIntoTable& copy) {
  for (const sql::Option& option : copy.options) {
    if (is_one_of(option.name, "FILES SIZE_LIMIT PURGE FORCE RETURN_FAILED_ONLY VALIDATION_MODE") ||
        is_one_of(option.name, kCloudOptionNames))
      throw not_for_pipes("the option " + option.name);
    if (option.name == "ON_ERROR" && same_ignoring_case(option.value.value_or(""), "ABORT_STATEMENT"))
      throw not_for_pipes("ON_ERROR = ABORT_STATEMENT");
  }
  const files::Properties given =
      options_by_name(copy.options, fmt::format("{} PATTERN FILE_FORMAT INCLUDE_METADATA", kCopyOptionNames), "COPY");
  make_copy_options(given);
  if (const auto format = option_text(given, "FILE_FORMAT"))
    files::make_format(resolved_format(names, files::nested_properties("FILE_FORMAT", *format)));
}

}  // namespace

PipeCopy::PipeCopy(const catalog::Pipe& pipe) : statement_(sql::parse_statement(pipe.definition)) {}

std::optional<std::string> PipeCopy::pattern() const {
  const sql::Option* option = execution::find_option(copy().options, "PATTERN");
  return option != nullptr ? option->value : copy().source.pattern;
}

std::string PipeCopy::table_name(const catalog::Catalog& catalog, const catalog::Pipe& pipe) const {
  std::vector<std::string> parts = copy().table.parts;
  if (parts.size() == 1) parts.insert(parts.begin(), catalog.schema_of(pipe).name);
  if (parts.size() == 2) parts.insert(parts.begin(), catalog.database_of(pipe).name);
  return join_text(parts, ".",
                   [](const std::string& part) { return catalog::display_name(part.empty() ? "PUBLIC" : part); });
}

const catalog::Relation& PipeCopy::check(const bind::Names& names) const {
  using Kind = sql::StageLocation::Kind;
  const sql::StageLocation& location = copy().source.location;
  if (location.kind == Kind::Url || location.kind == Kind::User)
    throw not_for_pipes("a URL or a user's stage as its source. Give it a named stage, or a table's");
  check_pipe_options(names, copy());
  const catalog::Relation& table = execution::dml_target(names, copy().table, "INSERT");
  names.access().require(table, "INSERT");
  if (location.kind == Kind::Table) {
    names.access().require(names.relation(location.name, "Table"), catalog::kOwnership);
  } else {
    const auto& stage = names.object<catalog::Stage>(location.name);
    names.access().require(stage, stage.url.empty() ? "READ" : catalog::kUsage);
  }
  return table;
}

}  // namespace firn::ingest
