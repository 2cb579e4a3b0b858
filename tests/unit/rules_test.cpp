// Checks the plans in tests/rules. FIRN_REWRITE_PLANS=1 writes what the rules give now, to be read as a diff.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "delta/change.h"
#include "plan/text.h"
#include "refresh/compile.h"

namespace firn {
namespace {

namespace fs = std::filesystem;

constexpr ObjectId kSchema{2};

/// A(K, V, U) and B(K, W), all INT, and a secure view S of some rows of A.
catalog::Catalog two_tables() {
  catalog::Catalog catalog;
  catalog.put(catalog::Database{{.id = ObjectId{1}, .name = "DB"}});
  catalog.put(catalog::Schema{{.id = kSchema, .parent = ObjectId{1}, .name = "S"}});
  const auto add = [&](std::int64_t id, const char* name, const std::vector<std::string>& columns) {
    catalog::Relation table{{.id = ObjectId{id}, .parent = kSchema, .name = name}};
    for (const std::string& column : columns) {
      table.fields.push_back({static_cast<FieldId>(table.fields.size() + 1), column, Type::number()});
    }
    catalog.put(table);
  };
  add(3, "A", {"K", "V", "U"});
  add(4, "B", {"K", "W"});
  catalog::Relation view{{.id = ObjectId{6}, .parent = kSchema, .name = "S"}, catalog::View{.secure = true}};
  view.definition().query = "SELECT k, v FROM a WHERE u = 1";
  catalog.put(view);
  return catalog;
}

/// `changes` names what has changed: `A`, `B`, `A+` for inserts alone, `clock`; or nothing, to show the stages.
std::string plan_text(const std::string& changes, const std::string& query) {
  const catalog::Catalog catalog = two_tables();
  catalog::Relation table{{.id = ObjectId{5}, .parent = kSchema, .name = "D"}, catalog::DynamicTable{}};
  table.definition().query = query;
  table.dynamic().shape = {.aggregates_first = true, .folds_statistics = true, .recurses = true};
  const refresh::CompiledRef compiled = refresh::compile(catalog, table, bind::bind_definition(catalog, table),
                                                         [](const refresh::Input&) { return nullptr; });
  if (compiled->obstacle) return std::string("FULL: ") + compiled->obstacle->what() + "\n";
  if (changes.empty()) return delta::to_text(compiled->stages, plan::TextWriter::Types::Omitted);

  const auto name_of = [&](ObjectId id) {
    const auto* input = catalog.get<catalog::Relation>(id);
    return input != nullptr ? input->name : std::string("stored");
  };
  const auto has = [&](const std::string& word) {
    return (" " + changes + " ").find(" " + word + " ") != std::string::npos;
  };
  const auto span_of = [&](const plan::Scan& scan) {
    const std::string name = name_of(scan.table);
    return delta::InputSpan{{{}, {1}}, {{}, {2}}, has(name) || has(name + "+"), has(name), has(name)};
  };
  const delta::Interval interval{
      span_of, Instant(Duration(has("clock") ? 100 : 200)), Instant(Duration(200)), {}, true};
  return plan::TextWriter({}, name_of).write(delta::stage_change(compiled->stages.front(), {{}, {1}}, interval).rows);
}

/// The file with the plan under each `> changes | query` line made anew.
std::string regenerate(const std::string& content) {
  std::istringstream lines(content);
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with("# ") || line.starts_with('>')) result += line + "\n";
    if (!line.starts_with('>')) continue;
    const std::size_t bar = line.find("| ");
    result += plan_text(bar > 2 ? line.substr(2, bar - 3) : "", line.substr(bar + 2));
  }
  return result;
}

class Rules : public testing::TestWithParam<fs::path> {};

TEST_P(Rules, GiveThePlansOnFile) {
  std::ostringstream content;
  content << std::ifstream(GetParam()).rdbuf();
  const std::string actual = regenerate(content.str());
  if (std::getenv("FIRN_REWRITE_PLANS") != nullptr) std::ofstream(GetParam()) << actual;
  EXPECT_EQ(content.str(), actual);
}

std::vector<fs::path> plan_files() { return {fs::directory_iterator(fs::path(FIRN_TESTS_DIR) / "rules"), {}}; }

INSTANTIATE_TEST_SUITE_P(Files, Rules, testing::ValuesIn(plan_files()),
                         [](const auto& file) { return file.param.stem().string(); });

}  // namespace
}  // namespace firn
