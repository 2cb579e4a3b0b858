// The program's entry point, which parses the command line and runs one command.
#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <clocale>
#include <csignal>
#include <cstdlib>
#include <map>

#include "base/durations.h"
#include "base/manual_clock.h"
#include "base/private_files.h"
#include "cli/demo/demo.h"
#include "cli/operate/advice.h"
#include "cli/operate/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/serve_command.h"
#include "connectors/postgres/connection.h"
#include "files/text_file.h"
#include "runtime/open.h"
#include "types/value_text.h"

namespace firn::cli {
namespace {

/// Adds an option that takes one of a few words.
template <class Target, class Choice>
void add_choice(CLI::App& app, const std::string& name, Target& target, const std::map<std::string, Choice>& choices,
                const std::string& help) {
  app.add_option_function<std::string>(
         name, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void map_url(execution::MappedUrls& mapped, const std::string& text) {
  const std::size_t scheme = text.find("://");
  // Both sides may hold an equals sign, so the split is the first that leaves a folder.
  for (std::size_t equals = text.find('=', scheme); equals != std::string::npos; equals = text.find('=', equals + 1)) {
    std::error_code missing;
    if (!std::filesystem::is_directory(text.substr(equals + 1), missing)) continue;
    mapped[text.substr(0, equals)] = std::filesystem::canonical(text.substr(equals + 1));
    return;
  }
  throw CLI::ValidationError("--map-url", "needs a URL and a folder that exists, such as s3://bucket/path=./files");
}

void add_common_options(CLI::App& app, Options& options) {
  session::InstanceOptions& instance = options.instance;
  const auto set_directory = [&](const std::string& path) {
    if (path.empty()) throw CLI::ValidationError("--data", "needs a directory, or :memory:");
    instance.directory = path == ":memory:" ? "" : path;
  };
  const auto set_clock = [&](const std::string& text) {
    const std::optional<Instant> start = parse_instant(text);
    if (!start)
      throw CLI::ValidationError("--clock", fmt::format("'{}' is not a time such as 2026-01-01T00:00:00Z", text));
    instance.clock = std::make_shared<ManualClock>(*start);
  };
  const char* from_environment = std::getenv("FIRN_DATA");
  set_directory(from_environment != nullptr && *from_environment != '\0' ? from_environment : "firn-data");
  CLI::Option* data =
      app.add_option_function<std::string>("--data", set_directory,
                                           "The data directory, or :memory: (default: $FIRN_DATA, else ./firn-data)")
          ->type_name("DIR");
  CLI::Option* url = app.add_option("--url", options.url, "Use the server at this URL, in place of a data directory")
                         ->type_name("URL")
                         ->excludes(data);
  app.add_option("--user", options.user, "Whom to log in to --url as; the password is $FIRN_PASSWORD, or is asked for")
      ->type_name("NAME")
      ->needs(url);
  const auto set_engine = [&](const std::string& address) {
    try {
      runtime::check_address(address);
    } catch (const Error& error) {
      throw CLI::ValidationError("--engine", error.what());
    }
    instance.engine = address;
  };
  app.add_option_function<std::string>("--engine", set_engine,
                                       "trino://HOST:PORT/CATALOG, or embedded (default: the data directory's own)")
      ->type_name("URL");
  add_choice<Format, Format>(
      app, "--format", options.format,
      {{"table", Format::Table}, {"csv", Format::Csv}, {"json", Format::Json}, {"mermaid", Format::Mermaid}},
      "How to print results (default: table); mermaid is for status");
  app.add_option("--database", options.context.database, "The database to start in");
  app.add_option("--schema", options.context.schema, "The schema to start in");
  app.add_option("--warehouse", options.context.warehouse, "The warehouse to start with");
  app.add_option("--role", options.context.role, "The role to start with");
  const auto set_encoding = [&](const std::string& name) {
    if (!files::is_encoding(name))
      throw CLI::ValidationError("--encoding", fmt::format("'{}' is unknown. `iconv --list` gives the names.", name));
    options.encoding = name;
  };
  app.add_option_function<std::string>("--encoding", set_encoding,
                                       "Of scripts and data files that have no byte-order mark (default: utf-8)")
      ->type_name("NAME");
  app.add_flag("--continue", options.keep_going, "Go on after a failed statement");
  app.add_flag("--strict", instance.strict, "Refuse whatever Snowflake would refuse");
  app.add_option_function<std::string>("--clock", set_clock, "Start a manual clock at this time, for tests")
      ->type_name("TIME");
  app.add_option_function<std::string>(
         "--map-url", [&](const std::string& text) { map_url(instance.mapped_urls, text); },
         "Let a local folder stand for a cloud URL; may be repeated")
      ->type_name("URL=FOLDER")
      ->trigger_on_parse();
  std::map<std::string, Optimization> optimizations;
  for (const std::string_view name : kOptimizationNames)
    optimizations.emplace(name, static_cast<Optimization>(optimizations.size()));
  const auto turn_off = [&instance, optimizations](const std::vector<std::string>& names) {
    for (const std::string& name : names) instance.optimizations.turn_off(optimizations.at(name));
  };
  app.add_option_function<std::vector<std::string>>("--disable", turn_off,
                                                    "Optimizations to do without, between commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check(CLI::IsMember(optimizations))
      ->type_name("NAME");
  app.add_option("--memory-limit", instance.memory_limit_bytes, "The most memory for queries, such as 4GB")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("SIZE");
}

void add_script_options(CLI::App& app, std::vector<Script>& scripts) {
  app.add_option_function<std::string>(
         "-c,--command", [&](const std::string& text) { scripts.push_back({text, false}); }, "Run these statements")
      ->type_name("SQL")
      ->trigger_on_parse();
  app.add_option_function<std::string>(
         "-f,--file", [&](const std::string& path) { scripts.push_back({path, true}); },
         "Run the statements in this file")
      ->check(CLI::ExistingFile.description(""))
      ->type_name("FILE")
      ->trigger_on_parse();
}

void add_layout_options(CLI::App& app, FileHints& hints) {
  const auto set_delimiter = [&](const std::string& text) {
    const bool tab = text == "tab" || text == "\\t";
    if (!tab && (text.size() != 1 || text.find_first_of("\"\r\n") == 0))
      throw CLI::ValidationError("--delimiter", "needs one character, or the word tab");
    hints.delimiter = tab ? '\t' : text.front();
  };
  const std::map<std::string, bool> yes_or_no{{"yes", true}, {"no", false}};
  const auto count = CLI::NonNegativeNumber.description("");
  app.add_option_function<std::string>("--delimiter", set_delimiter, "What separates CSV fields (default: detected)")
      ->type_name("CHAR");
  add_choice<std::optional<Quotes>, Quotes>(
      app, "--quotes", hints.quotes,
      {{"doubled", Quotes::Doubled}, {"backslash", Quotes::Backslash}, {"none", Quotes::None}},
      "How a quote is written inside quotes; none if quotes are ordinary characters");
  app.add_option("--sheet", hints.sheet, "Which sheet of a workbook to load")->type_name("NAME");
  add_choice(app, "--header", hints.header, yes_or_no, "Whether the first row names the columns");
  add_choice(app, "--units-row", hints.units_row, yes_or_no, "Whether the row below the header holds units");
  app.add_option("--skip-lines", hints.skipped_lines, "How many lines are above the table (default: detected)")
      ->check(count)
      ->type_name("N");
  app.add_option("--skip-footer", hints.footer_rows, "How many rows are below the table, besides empty ones")
      ->check(count)
      ->type_name("N");
  add_choice<std::optional<bool>, bool>(app, "--totals", hints.skips_totals, {{"skip", true}, {"keep", false}},
                                        "What to do with rows of totals");
  add_choice(app, "--partitions", hints.partitions, yes_or_no,
             "Whether a folder such as town=Ash gives its files a column (default: yes)");
}

void add_load_options(CLI::App& app, LoadRequest& request) {
  FileHints& hints = request.hints;
  const auto set_files = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) request.files.push_back({name, name});
  };
  const auto set_type = [&](const std::string& text) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos) throw CLI::ValidationError("--type", "needs a column and a type, as in zip=text");
    hints.types[text.substr(0, equals)] = text.substr(equals + 1);
  };
  app.add_option_function<std::vector<std::string>>(
         "FILE", set_files, "CSV, JSON, Parquet, Avro or .xlsx; a folder of them; or - for standard input")
      ->required()
      ->type_name("");
  app.add_option("--into", request.table, "The table, which is created if it is missing")
      ->required()
      ->type_name("TABLE");
  add_layout_options(app, hints);
  add_choice<std::optional<bool>, bool>(app, "--decimal", hints.decimal_comma, {{"comma", true}, {"point", false}},
                                        "What comes before a number's decimals");
  add_choice<std::optional<bool>, bool>(app, "--date-order", hints.day_first, {{"dmy", true}, {"mdy", false}},
                                        "Whether the day or the month comes first in 03/04/2026");
  app.add_option_function<std::string>("--type", set_type, "The type of a new table's column; may be repeated")
      ->type_name("COLUMN=TYPE")
      ->trigger_on_parse();
}

CLI::Option* add_port_option(CLI::App& app, server::ServerOptions& server) {
  return app.add_option("--port", server.port, "The port, or 0 for any free one (default: 8085)")
      ->check(CLI::Range(0, 65535).description(""))
      ->type_name("PORT");
}

void add_serve_options(CLI::App& app, ServeRequest& request) {
  server::ServerOptions& server = request.server;
  const auto file = CLI::ExistingFile.description("");
  const auto positive = CLI::PositiveNumber.description("");
  app.add_option("--host", server.host, "The IP address to listen on (default: 127.0.0.1)")->type_name("ADDRESS");
  add_port_option(app, server);
  app.add_option("--init", request.init, "Run this SQL at the first start")->check(file)->type_name("FILE");
  CLI::Option* certificate =
      app.add_option("--tls-cert", server.tls_certificate, "Serve HTTPS with this PEM certificate")
          ->check(file)
          ->type_name("FILE");
  CLI::Option* key =
      app.add_option("--tls-key", server.tls_key, "The certificate's private key")->check(file)->type_name("FILE");
  certificate->needs(key);
  key->needs(certificate);
  app.add_flag("--no-tls", server.tls_waived, "Allow plain HTTP on an address other than loopback")
      ->excludes(certificate);
  app.add_option("--allow-host", server.host_names, "A name by which clients reach the server; may be repeated")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name("NAME");
  app.add_option("--session-timeout", server.session_timeout, "End a session that is idle this long (default: 14400)")
      ->check(positive)
      ->type_name("SECONDS");
  app.add_option("--request-timeout", server.request_timeout, "The time a request has to arrive (default: 60)")
      ->check(positive)
      ->type_name("SECONDS");
}

std::filesystem::path default_baselines() {
  const char* named = std::getenv("FIRN_BASELINES");
  return named != nullptr && *named != '\0' ? named : "firn-baselines";
}

void add_status_options(CLI::App& app, StatusRequest& request) {
  app.add_option("TABLE", request.tables, "Show these and what they read (default: all)")->type_name("");
  app.add_flag("--watch", request.watch, "Show it again every two seconds");
  app.add_option_function<std::string>(
         "--baseline",
         [&](const std::string& folder) {
           request.baselines = folder.empty() ? default_baselines() : std::filesystem::path(folder);
         },
         "Compare with the baselines of `firn create` (default: $FIRN_BASELINES, else ./firn-baselines)")
      ->expected(0, 1)
      ->type_name("[DIR]");
}

void add_wait_options(CLI::App& app, WaitRequest& request) {
  const auto set_timeout = [&](const std::string& text) {
    char* end = nullptr;
    const double seconds = std::strtod(text.c_str(), &end);
    const bool bare = !text.empty() && *end == '\0' && seconds >= 0 && seconds < 1e9;
    request.timeout = bare ? std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds)) : parse_duration(text);
    if (!request.timeout)
      throw CLI::ValidationError("--timeout", "needs seconds, or a duration such as 30s or '5 minutes'");
  };
  app.add_option("TABLE", request.tables, "The dynamic tables")->required()->type_name("");
  app.add_option_function<std::string>("--timeout", set_timeout, "Fail after this long, such as 30s (default: never)")
      ->type_name("T");
}

void add_create_options(CLI::App& app, CreateRequest& request) {
  const auto set_lag = [&](const std::string& text) {
    request.lag = normal_lag(text).value_or("");
    if (request.lag.empty()) throw CLI::ValidationError("--lag", "needs a duration such as '5 minutes', or DOWNSTREAM");
  };
  const auto words = [](const std::vector<std::string>& choices) { return CLI::IsMember(choices, CLI::ignore_case); };
  request.baselines = default_baselines();
  app.add_option("NAME", request.name, "The new table (default: asked for)")->type_name("");
  CLI::Option* query = app.add_option("-c,--query", request.query, "Its query (default: asked for)")->type_name("SQL");
  app.add_option("-f,--file", request.query_file, "A file with its query")
      ->check(CLI::ExistingFile.description(""))
      ->type_name("FILE")
      ->excludes(query);
  CLI::Option* lag =
      app.add_option_function<std::string>("--lag", set_lag, "Its target lag, or DOWNSTREAM (default: recommended)")
          ->type_name("LAG");
  app.add_flag("--intermediate", request.intermediate, "Only other dynamic tables will read it")->excludes(lag);
  app.add_option("--mode", request.mode, "Its refresh mode (default: recommended)")
      ->transform(words({"INCREMENTAL", "ADAPTIVE", "AUTO", "FULL"}));
  app.add_option("--initialize", request.initialize, "When it is first filled (default: recommended)")
      ->transform(words({"ON_CREATE", "ON_SCHEDULE"}));
  app.add_flag_function(
      "--wait,!--no-wait", [&](std::int64_t count) { request.wait = count > 0; },
      "Whether to wait for an ON_SCHEDULE table");
  app.add_flag("--replace", request.replace, "Replace a dynamic table of this name");
  app.add_option("--note", request.notes, "A note for its baseline; may be repeated")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name("TEXT");
  app.add_option("--baseline", request.baselines,
                 "The folder of baselines (default: $FIRN_BASELINES, else ./firn-baselines)")
      ->type_name("DIR");
  app.add_flag("-y,--yes", request.yes, "Approve each step");
}

/// A subcommand, whose function holds the values of its options until it runs.
struct Command {
  CLI::App* app;
  std::function<Status(const Options&)> run;
};

template <class Request>
Command command(CLI::App& app, const char* name, const char* help, void (*add_options)(CLI::App&, Request&),
                Status (*run)(const Options&, const Request&)) {
  const auto request = std::make_shared<Request>();
  CLI::App* own = app.add_subcommand(name, help);
  add_options(*own, *request);
  return {own, [request, run](const Options& options) { return run(options, *request); }};
}

struct DemoRequest {
  bool serves = false;
  server::ServerOptions server;
};

void add_demo_options(CLI::App& app, DemoRequest& request) {
  add_port_option(app, request.server)
      ->needs(app.add_flag("--serve", request.serves, "Keep it running, and show it in the web console"));
}

Status run_demo(const Options& options, const DemoRequest& request) {
  return request.serves ? run_living_demo(options, request.server) : run_timed_demo(options);
}

void add_verify_options(CLI::App& app, std::vector<std::string>& tables) {
  app.add_option("TABLE", tables, "The tables to check (default: all)")->type_name("");
}

void add_tail_options(CLI::App& app, TailTable& request) {
  app.add_option("TABLE", request.table, "A table or a dynamic table")->required()->type_name("");
  app.add_option("--from", request.from, "Go on after the batch that had this position (default: start with all rows)")
      ->type_name("POSITION");
  app.add_flag("--once", request.once, "End after what is committed so far");
}

void add_backup_options(CLI::App& app, std::filesystem::path& folder) {
  app.add_option("DIR", folder, "A new or empty folder, which will open with --data")->required()->type_name("");
}

void check_combination(const CLI::App& command, const Options& options) {
  const std::string& name = command.get_name();
  if (!options.url.empty() && (name == "demo" || name == "serve"))
    throw CLI::ValidationError("--url", "does not go with demo or serve, which run a Firn of their own");
  if (options.format == Format::Mermaid && (name != "status" || command.count("--baseline") > 0))
    throw CLI::ValidationError("--format", "mermaid is for the graph of `firn status`");
  if (name == "demo" && !options.instance.engine.empty() && options.instance.engine != engine::kEmbedded)
    throw CLI::ValidationError("--engine", "does not go with demo, whose lag of one second needs the embedded engine");
  if (name == "demo" && (options.instance.clock || options.instance.strict))
    throw CLI::ValidationError(
        "The demo needs the real clock and a lag of one second, so it takes neither --clock nor --strict.");
}

Status run(int argc, char** argv) {
  Options options;
  CLI::App app("Firn keeps tables equal to their queries, doing work in proportion to what changed.", "firn");
  app.set_version_flag("--version", "firn " FIRN_VERSION);
  app.require_subcommand(0, 1)->fallthrough()->footer("The options of `firn --help` go with every command.");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_common_options(app, options);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  const std::vector<Command> commands{
      command(app, "demo", "Watch a small pipeline stay fresh", add_demo_options, run_demo),
      command(app, "sql", "Run statements: in a shell, from standard input, or from -c and -f", add_script_options,
              run_sql),
      command(app, "load", "Append files to a table", add_load_options, run_load),
      command(app, "serve", "Serve the web console, Snowflake's drivers, dbt and the SQL API", add_serve_options,
              run_serve),
      command(app, "create", "Create a dynamic table, step by step", add_create_options, run_create),
      command(app, "status", "Show how fresh each dynamic table is, and how each job is doing", add_status_options,
              run_status),
      command(app, "wait", "Wait until dynamic tables reflect all that is committed", add_wait_options, run_wait),
      command(app, "tail", "Print a table's rows, and then its changes as they commit", add_tail_options, run_tail),
      command(app, "verify", "Compare dynamic tables with their queries", add_verify_options, run_verify),
      command(app, "backup", "Copy the data directory as of one instant, even while it is in use", add_backup_options,
              run_backup),
      Command{app.add_subcommand("move", "Move the data directory to the cluster that --engine names"), run_move}};
  try {
    app.parse(argc, argv);
    for (const CLI::App* chosen : app.get_subcommands()) check_combination(*chosen, options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Status::Success : Status::Usage;
  }
  try {
    for (const Command& each : commands) {
      if (each.app->parsed()) return each.run(options);
    }
  } catch (const Error& error) {
    print_error(error, options.format);
    if (options.format == Format::Json) print_error(error, Format::Table);
    return Status::Failure;
  }
  fmt::print(stderr, "{}", app.help());
  return Status::Usage;
}

}  // namespace
}  // namespace firn::cli

int main(int argc, char** argv) {
  firn::connectors::postgres::ignore_environment();
  std::ignore = std::setlocale(LC_CTYPE, "");
  firn::create_files_privately();
  // A write past a limit on file size is then an error like any other.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(firn::cli::run(argc, argv));
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "firn: %s\n", error.what());
    return static_cast<int>(firn::cli::Status::Failure);
  }
}
