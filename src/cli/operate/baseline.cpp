#include "cli/operate/baseline.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <set>

#include "base/strings.h"
#include "cli/operate/health_text.h"
#include "cli/operate/markdown.h"
#include "cli/output.h"
#include "types/value_text.h"

namespace firn::cli {
namespace {

namespace fs = std::filesystem;
using introspection::Health;
using introspection::TableHealth;
using markdown::Rows;

constexpr const char* kConnectionFile = "_connection.md";

/// Makes a file name from an object's name. No two names give the same one, and none leads out of the folder.
std::string file_name(std::string_view name) {
  constexpr std::size_t kLongest = 200;
  std::string safe;
  std::uint64_t hash = 0;
  for (const char c : name) {
    const bool plain = is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || c == '-' || (c == '.' && !safe.empty());
    safe += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    hash = (hash * 1'099'511'628'211) + static_cast<unsigned char>(c);
  }
  return safe.size() <= kLongest ? safe : fmt::format("{}-{:016x}", safe.substr(0, kLongest), hash);
}

/// A data directory that lies beside the baselines is named from there, so that the two can move together.
std::string connection_name(const fs::path& root, const Options& options) {
  if (!options.url.empty()) {
    const std::string_view rest = std::string_view(options.url).substr(options.url.find("://") + 3);
    return std::string(rest.substr(0, rest.find('/')));
  }
  if (options.instance.directory.empty()) return "memory";
  const auto plain = [](const fs::path& path) { return (fs::weakly_canonical(fs::absolute(path)) / "").parent_path(); };
  const fs::path whole = plain(options.instance.directory);
  const fs::path within = whole.lexically_relative(plain(root).parent_path());
  return (*within.begin() == ".." ? whole : within).string();
}

std::string folder_name(std::string connection) {
  std::ranges::replace_if(connection, [](char c) { return c == '/' || c == ':'; }, '-');
  return file_name(connection.substr(connection.starts_with('-') ? 1 : 0));
}

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text{std::istreambuf_iterator<char>(file), {}};
  std::erase(text, '\r');
  return text;
}

Error cannot_write(const fs::path& path, std::string_view cause) {
  return {errc::kResource,
          fmt::format("Cannot write '{}': {}. --baseline names another folder.", path.string(), cause)};
}

/// Replaces a file. A failure leaves the old content.
void write_file(const fs::path& path, std::string_view text) {
  const fs::path draft = path.parent_path() / fmt::format(".draft-{}", getpid());
  std::ofstream file(draft, std::ios::binary);
  file << text;
  file.close();
  std::error_code cause(file ? 0 : errno, std::generic_category());
  if (file) fs::rename(draft, path, cause);
  if (cause) throw cannot_write(path, cause.message());
}

Rows configuration_of(const TableHealth& table) {
  return {{"Name", table.name.qualified},
          {"Refresh mode", table.mode},
          {"Target lag", table.declared_lag},
          {"Warehouse", table.warehouse}};
}

Rows figures_of(const TableHealth& table) {
  const refresh::RefreshTotals& totals = table.totals;
  const std::int64_t refreshes = totals.succeeded + totals.failed;
  return {{"State", std::string(state_of(table))},
          {"Rows", table.rows ? std::to_string(*table.rows) : ""},
          {"Lag", table.data_timestamp ? lag_text(table.lag) : ""},
          {"Mean lag", table.lags ? lag_text(table.lags->mean) : ""},
          {"Greatest lag", table.lags ? lag_text(table.lags->maximum) : ""},
          {"Time within target", table.lags ? fmt::format("{:.1f}%", 100 * table.lags->within_target_ratio) : ""},
          {"Refreshes with work", std::to_string(refreshes)},
          {"Failed refreshes", std::to_string(totals.failed)},
          {"Mean refresh time", refreshes > 0 ? duration_text(totals.time / refreshes) : ""},
          {"Last refresh", last_refresh_text(table)}};
}

std::string with_header(const char* first, Rows rows) {
  rows.insert(rows.begin(), {first, "Value"});
  return markdown::table(rows);
}

std::string table_page(const Health& all, const TableHealth& table, const Creation& creation) {
  std::string page =
      fmt::format("# {}\n\nCreated {}.\n", markdown::escaped(table.name.qualified), instant_text(all.now));
  Rows configuration = configuration_of(table);
  configuration.push_back({"Initialization", creation.initialize});
  Rows figures = figures_of(table);
  figures.push_back({"Verification", creation.verification});
  markdown::set_section(page, "Configuration", with_header("Setting", configuration));
  markdown::set_section(page, "Query", markdown::code(table.query));
  markdown::set_section(page, "First health figures", with_header("Figure", figures));
  markdown::set_section(page, "Notes", creation.notes.empty() ? "None were given.\n" : markdown::list(creation.notes));
  markdown::set_section(page, "Choices", markdown::list(creation.choices));
  return page;
}

std::string inventory(const Health& all) {
  Rows rows{{"Table", "Refresh mode", "Target lag", "Warehouse", "Rows"}};
  for (const TableHealth& table : all.tables)
    rows.push_back({table.name.qualified, table.mode, table.declared_lag, table.warehouse,
                    table.rows ? std::to_string(*table.rows) : ""});
  return markdown::table(rows);
}

std::string warehouse_use(const Health& all) {
  struct Use {
    std::int64_t tables = 0, refreshes = 0;
    Duration time{};
  };
  std::map<std::string, Use> uses;
  for (const TableHealth& table : all.tables) {
    if (!table.monitored) continue;
    Use& use = uses[table.warehouse];
    use = {use.tables + 1, use.refreshes + table.totals.succeeded + table.totals.failed, use.time + table.totals.time};
  }
  Rows rows{{"Warehouse", "Dynamic tables", "Refreshes with work", "Refresh time"}};
  for (const auto& [name, use] : uses)
    rows.push_back({name, std::to_string(use.tables), std::to_string(use.refreshes), duration_text(use.time)});
  return fmt::format("In the day before {}.\n\n{}", instant_text(all.now), markdown::table(rows));
}

std::string value_in(const Rows& rows, const std::string& key) {
  const auto found = std::ranges::find_if(rows, [&](const auto& row) { return row.size() > 1 && row[0] == key; });
  return found == rows.end() ? "" : (*found)[1];
}

void add_comparison(std::vector<Row>& rows, const TableHealth& table, std::string_view page) {
  const auto add = [&](const std::string& what, const std::string& then, const std::string& now, bool changed) {
    rows.push_back(
        {table.name.qualified, what, then, now, changed ? Value(std::string("changed")) : Value(std::string())});
  };
  const Rows settings = markdown::rows_in(markdown::section(page, "Configuration"));
  if (!table.monitored) return add("Baseline", "", "needs MONITOR", false);
  if (settings.empty()) return add("Baseline", "none", std::string(state_of(table)), false);
  for (const auto& row : configuration_of(table)) {
    if (row[0] != "Name") add(row[0], value_in(settings, row[0]), row[1], value_in(settings, row[0]) != row[1]);
  }
  std::string query = table.query;
  std::erase(query, '\r');
  const bool same = trimmed(markdown::code_in(markdown::section(page, "Query"))) == trimmed(query);
  add("Query", "", same ? "the same" : "another", !same);
  const Rows figures = markdown::rows_in(markdown::section(page, "First health figures"));
  for (const auto& row : figures_of(table))
    add(row[0], value_in(figures, row[0]), row[1], row[0] == "State" && value_in(figures, row[0]) != row[1]);
}

}  // namespace

Baselines::Baselines(const fs::path& root, const Options& options)
    : connection_(connection_name(root, options)), folder_(root / folder_name(connection_)) {}

fs::path Baselines::file_of(const TableHealth& table) const {
  return folder_ / (file_name(table.name.qualified) + ".md");
}

void Baselines::prepare() const {
  std::error_code cause;
  fs::create_directories(folder_, cause);
  if (cause) throw cannot_write(folder_, cause.message());
  if (access(folder_.c_str(), W_OK) != 0) throw cannot_write(folder_, std::strerror(errno));
}

std::vector<fs::path> Baselines::record(const Health& all, const TableHealth& table, const Creation& creation) const {
  // People may have added to the baseline of a table that is being replaced.
  if (const std::string old = read_file(file_of(table)); !old.empty()) {
    write_file(file_of(table).replace_extension(
                   fmt::format(".md.until-{}", all.now.time_since_epoch() / std::chrono::milliseconds(1))),
               old);
  }
  write_file(file_of(table), table_page(all, table, creation));

  std::string page = read_file(folder_ / kConnectionFile);
  if (page.empty()) page = fmt::format("# Dynamic tables of {}\n", markdown::escaped(connection_));
  const std::string earlier(trimmed(markdown::section(page, "History")));
  markdown::set_section(page, "Inventory", inventory(all));
  markdown::set_section(page, "Warehouse use", warehouse_use(all));
  const std::string entry = fmt::format("{}: created {} ({}, lag {}, warehouse {})", instant_text(all.now),
                                        table.name.qualified, table.mode, table.declared_lag, table.warehouse);
  markdown::set_section(page, "History", earlier + (earlier.empty() ? "" : "\n") + markdown::list({entry}));
  write_file(folder_ / kConnectionFile, page);
  return {file_of(table), folder_ / kConnectionFile};
}

execution::Result Baselines::compare(const Health& health, bool whole) const {
  if (!fs::is_directory(folder_)) {
    throw Error(
        errc::kResource,
        fmt::format("There are no baselines in '{}'. `firn create` writes them, and --baseline names their folder.",
                    folder_.string()));
  }
  const Type text = Type::varchar();
  execution::Result result{
      .columns = {{"table", text}, {"what", text}, {"baseline", text}, {"today", text}, {"note", text}}};
  std::set<fs::path> unmatched;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (whole && entry.path().extension() == ".md") unmatched.insert(entry.path());
  }
  for (const TableHealth& table : health.tables) {
    unmatched.erase(file_of(table));
    add_comparison(result.rows, table, read_file(file_of(table)));
  }
  for (const fs::path& file : unmatched) {
    const std::string name = value_in(markdown::rows_in(markdown::section(read_file(file), "Configuration")), "Name");
    if (!name.empty())
      result.rows.push_back({name, std::string("Table"), std::string("exists"),
                             std::string("gone, or hidden from this role"), std::string("changed")});
  }
  return result;
}

}  // namespace firn::cli
