// `firn create`: five steps, each of which ends with the user's approval.
#include <fmt/core.h>

#include <algorithm>

#include "base/durations.h"
#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "cli/operate/advice.h"
#include "cli/operate/baseline.h"
#include "cli/operate/dialogue.h"
#include "cli/operate/health_text.h"
#include "cli/operate/waiting.h"
#include "cli/output.h"
#include "files/text_file.h"
#include "sql/splitter.h"

namespace firn::cli {
namespace {

using introspection::SourceFacts;

constexpr std::chrono::minutes kWaitBeyondLag{15};

std::string only_statement(std::string_view text) {
  const std::vector<sql::StatementText> statements = sql::split_script(text);
  if (statements.size() != 1)
    throw Error(errc::kInvalidValue,
                fmt::format("`firn create` takes one query, and was given {} statements.", statements.size()));
  return std::string(trimmed(statements.front().text));
}

std::string file_text(const std::filesystem::path& path, const std::string& encoding) {
  files::TextFile file(path, encoding);
  std::string text;
  for (std::string line; file.read_line(line);) text += line + '\n';
  return text;
}

std::string indented(std::string_view text) { return "  " + join_text(split_text(text, "\n"), "\n  "); }

class Guide {
 public:
  Guide(const Options& options, CreateRequest request)
      : options_(options),
        request_(std::move(request)),
        warehouse_(options.context.warehouse),
        dialogue_(options.format, request_.yes),
        baselines_(request_.baselines, options),
        firn_(options) {
    firn_.keep_attached();
  }

  Status run() {
    if (!gather_requirements() || !check_sources() || !configure() || !approve_statement()) {
      dialogue_.say(choices_.empty() ? "Stopped. Nothing was created."
                                     : "Stopped. Nothing was created, and change tracking stays on.");
      if (dialogue_.has_ended() && !firn_.supervisor().interrupted())
        dialogue_.say("There was no answer. --yes approves each step.");
      return Status::Failure;
    }
    baselines_.prepare();
    const bool sound = create_and_verify();
    if (dialogue_.approves("Record this as the table's baseline?")) write_baseline();
    if (options_.format == Format::Json) print_text(json_text(health(false)));
    return sound ? Status::Success : Status::Failure;
  }

 private:
  void begin_step(std::string_view title) { dialogue_.say(fmt::format("\nStep {} of 5: {}", ++step_, title)); }
  void execute(const std::string& sql) { firn_.perform(RunStatement{sql, false}); }
  void take_survey() { survey_ = firn_.perform(introspection::Proposal{request_.name, request_.query}).survey; }
  introspection::Health health(bool all) {
    return firn_
        .perform(
            introspection::HealthQuestion{all ? std::vector<std::string>() : std::vector{survey_.name}, !all, true})
        .health;
  }

  std::string ask_for_query() {
    std::string text = dialogue_.ask("Its query, ending with a semicolon:");
    while (!dialogue_.has_ended() && sql::Splitter().feed(text + '\n').empty()) text += '\n' + dialogue_.ask("...");
    return text;
  }

  bool gather_requirements() {
    begin_step("requirements");
    if (request_.name.empty()) request_.name = dialogue_.ask("The table's name:");
    if (!request_.query_file.empty()) request_.query = file_text(request_.query_file, options_.encoding);
    if (request_.query.empty()) request_.query = ask_for_query();
    if (request_.name.empty() || trimmed(request_.query).empty())
      throw Error(errc::kInvalidValue, "`firn create` needs the table's name, and its query in -c or -f.");
    request_.query = only_statement(request_.query);
    take_survey();
    if (survey_.exists && !request_.replace)
      throw Error(errc::kAlreadyExists, fmt::format("{} already exists. --replace replaces it.", survey_.name));
    dialogue_.say(
        fmt::format("{} {} from:\n{}", survey_.exists ? "Replace" : "Create", survey_.name, indented(request_.query)));
    for (const std::string& note : request_.notes) dialogue_.say("Note: " + note);
    for (;;) {
      const char answer = dialogue_.choose("Go on? [y]es, [e]dit the notes on its purpose, [n]o:", "yen");
      if (answer != 'e') return answer == 'y';
      if (std::string note = dialogue_.ask("A note for its baseline:"); !note.empty())
        request_.notes.push_back(std::move(note));
    }
  }

  bool check_sources() {
    begin_step("change tracking");
    std::vector<std::string> statements;
    for (const SourceFacts& source : survey_.sources) {
      const bool on = source.change_tracking || source.kind == catalog::RelationKind::DynamicTable;
      dialogue_.say(fmt::format("  {}: {}", source.name, on ? "on" : "off"));
      if (on) continue;
      if (!source.owned) dialogue_.say("    Only its owner can turn it on.");
      tracking_ = tracking_ && source.owned;
      statements.push_back(fmt::format("ALTER {} {} SET CHANGE_TRACKING = TRUE;",
                                       source.kind == catalog::RelationKind::View ? "VIEW" : "TABLE", source.name));
    }
    if (statements.empty() || !tracking_ || !survey_.obstacle.empty() || request_.mode == "FULL") {
      if (!statements.empty() && tracking_) dialogue_.say("A table in FULL mode needs none.");
      tracking_ = statements.empty();
      return dialogue_.approves("Go on?");
    }
    dialogue_.say(fmt::format("An incremental refresh needs it:\n{}", indented(join_text(statements, "\n"))));
    tracking_ = dialogue_.approves("Run this?");
    if (!tracking_) return dialogue_.approves("Go on without it, in FULL mode?");
    for (const std::string& statement : statements) {
      execute(statement);
      choices_.push_back("Ran " + statement);
    }
    return true;
  }

  /// Returns why the table cannot be created with these settings, or an empty text if it can.
  std::string fault_in_configuration() {
    if (!tracking_ && survey_.obstacle.empty() && configuration_.mode.value != "FULL")
      return "Any mode but FULL needs change tracking on every source.";
    try {
      execute("EXPLAIN " + statement());
    } catch (const Error& error) {
      if (error.code() == errc::kCancelled) throw;
      return error.what();
    }
    return "";
  }

  void edit_configuration() {
    const auto edit = [&](std::string_view name, const Setting& setting, std::string& chosen, const auto& normal) {
      for (std::string answer; !(answer = dialogue_.ask(fmt::format("{} [{}]:", name, setting.value))).empty();) {
        if (const std::optional<std::string> value = normal(answer)) return void(chosen = *value);
        dialogue_.say("That is not one.");
      }
    };
    const auto one_of = [](std::string_view words) {
      return [words](const std::string& text) {
        return is_one_of(ascii_upper(text), words) ? std::optional(ascii_upper(text)) : std::nullopt;
      };
    };
    const auto usable = [&](const std::string& text) -> std::optional<std::string> {
      const auto found = std::ranges::find_if(survey_.warehouses,
                                              [&](const std::string& name) { return same_ignoring_case(name, text); });
      return found == survey_.warehouses.end() ? std::nullopt : std::optional(catalog::display_name(*found));
    };
    edit("Refresh mode: INCREMENTAL, ADAPTIVE, AUTO or FULL", configuration_.mode, request_.mode,
         one_of("INCREMENTAL ADAPTIVE AUTO FULL"));
    edit("Target lag: a duration, or DOWNSTREAM", configuration_.lag, request_.lag, normal_lag);
    edit("Initialization: ON_CREATE or ON_SCHEDULE", configuration_.initialize, request_.initialize,
         one_of("ON_CREATE ON_SCHEDULE"));
    edit("Warehouse: " + join_text(survey_.warehouses, ", "), configuration_.warehouse, warehouse_, usable);
  }

  [[nodiscard]] std::vector<std::string> settings() const {
    const auto line = [](std::string_view name, const Setting& setting) {
      return fmt::format("{}: {}. {}", name, setting.value, setting.reason);
    };
    return {line("Refresh mode", configuration_.mode), line("Target lag", configuration_.lag),
            line("Initialization", configuration_.initialize), line("Warehouse", configuration_.warehouse)};
  }

  bool configure() {
    begin_step("configuration");
    dialogue_.say(fmt::format("The plan:\n{}", indented(join_text(survey_.plan, "\n"))));
    for (;; edit_configuration()) {
      configuration_ = recommend(survey_, request_, warehouse_, tracking_);
      dialogue_.say(fmt::format("Settings:\n{}", indented(join_text(settings(), "\n"))));
      const std::string fault = fault_in_configuration();
      if (!fault.empty() && dialogue_.has_ended()) throw Error(errc::kInvalidValue, fault);
      if (!fault.empty()) dialogue_.say("These do not work. " + fault);
      const char answer = fault.empty() ? dialogue_.choose("Use these? [y]es, [e]dit, [n]o:", "yen")
                                        : dialogue_.choose("[e]dit them, or [n]o:", "en");
      if (answer != 'e') return answer == 'y';
    }
  }

  [[nodiscard]] std::string statement() const { return create_statement(survey_, configuration_, request_.query); }

  bool approve_statement() {
    begin_step("the statement");
    dialogue_.say(indented(statement()));
    for (const std::string& advice : advice_on(survey_)) dialogue_.say("Advice: " + advice);
    return dialogue_.approves("Run it?");
  }

  /// Returns false if the first refresh fails.
  bool await_first_refresh() {
    const std::optional<Duration> lag = parse_duration(configuration_.lag.value);
    if (!lag || health(false).manual_clock) {
      dialogue_.say(lag ? "Its first refresh comes when the manual clock is advanced."
                        : "Its first refresh comes with that of a table that reads it.");
      return true;
    }
    const auto wants_to = [&] {
      return !request_.yes && dialogue_.approves(fmt::format("Wait for its first refresh? That takes up to {}.",
                                                             configuration_.lag.value));
    };
    if (!(request_.wait ? *request_.wait : wants_to())) return true;
    const Patience patience{*lag + kWaitBeyondLag,
                            std::clamp<Duration>(*lag / 8, std::chrono::milliseconds(100), std::chrono::minutes(1))};
    try {
      while (!await_tables(firn_, {survey_.name}, patience).empty()) {
        dialogue_.say(tree_text(health(false), false));
        if (request_.yes || !dialogue_.approves("It has not refreshed yet. Wait on?")) return false;
      }
    } catch (const Error& error) {
      if (error.code() == errc::kCancelled) throw;
      dialogue_.say(error.what());
      return false;
    }
    return true;
  }

  bool create_and_verify() {
    begin_step("creation");
    execute(statement());
    dialogue_.say(fmt::format("Created {}.", survey_.name));
    const bool refreshed = configuration_.initialize.value == "ON_CREATE" || await_first_refresh();
    const Answer verified = firn_.perform(VerifyTables{{survey_.name}, false});
    verification_ = verified.summary;
    dialogue_.say(fmt::format("\n{}\nCompared with its query: {}", tree_text(health(false), false), verification_));
    return refreshed && verified.status == Status::Success;
  }

  void write_baseline() {
    const introspection::Health all = health(true);
    const auto table = std::ranges::find(all.tables, survey_.name,
                                         [](const introspection::TableHealth& each) { return each.name.qualified; });
    if (table == all.tables.end())
      throw Error(errc::kNoSuchRelation, fmt::format("{} has been dropped meanwhile.", survey_.name));
    std::ranges::copy(settings(), std::back_inserter(choices_));
    for (const std::string& advice : advice_on(survey_)) choices_.push_back("Advice not taken: " + advice);
    for (const auto& file :
         baselines_.record(all, *table, {configuration_.initialize.value, verification_, request_.notes, choices_}))
      dialogue_.say("Wrote " + file.string());
  }

  const Options& options_;
  CreateRequest request_;
  std::string warehouse_;
  Dialogue dialogue_;
  Baselines baselines_;
  Attachment firn_;
  int step_ = 0;
  introspection::Survey survey_;
  /// Whether change tracking is on for every source. Creating an incremental table would turn it on unasked.
  bool tracking_ = true;
  Configuration configuration_;
  std::vector<std::string> choices_;
  std::string verification_;
};

}  // namespace

Status run_create(const Options& options, const CreateRequest& request) { return Guide(options, request).run(); }

}  // namespace firn::cli
