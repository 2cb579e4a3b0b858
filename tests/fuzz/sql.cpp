// The splitter, lexer and parser. The input is a script.
#include <algorithm>

#include "sql/parser.h"
#include "sql/script.h"
#include "sql/splitter.h"
#include "target.h"

namespace firn::fuzz {
namespace {

void split_in_pieces(std::string_view script) {
  sql::Splitter splitter;
  std::vector<sql::StatementText> statements = splitter.feed(script.substr(0, script.size() / 2));
  std::ranges::move(splitter.feed(script.substr(script.size() / 2)), std::back_inserter(statements));
  if (auto last = splitter.finish()) statements.push_back(*std::move(last));
  const auto text = &sql::StatementText::text;
  require(std::ranges::equal(statements, sql::split_script(script), {}, text, text),
          "a script splits alike however it arrives");
}

void parse(std::string_view script) {
  const sql::VariableText variables = [](const sql::Identifier& variable) { return variable.name; };
  split_in_pieces(script);
  attempt([&] {
    for (const sql::PipeStep& stage : sql::pipe_steps(script)) {
      sql::parse_statement(stage.text, variables, {.piped = 1, .start = stage.start});
    }
  });
  attempt([&] { sql::parse_function_body(script, {}); });
  attempt([&] { sql::parse_script(script, {}, {}); });
  attempt([&] { sql::parse_name(script); });
  attempt([&] { sql::parse_type(script); });
  attempt([&] { sql::parse_stage_location(script); });
}

}  // namespace
}  // namespace firn::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  firn::fuzz::parse(firn::fuzz::as_text(data, size));
  return 0;
}
