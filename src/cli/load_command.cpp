// A load first trusts a sample of each file, and lets the engine read at full speed under conversions that refuse
// whatever the sample did not foresee. If that fails, it reads the files itself, to find the fault or the right types.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "cli/attachment.h"
#include "cli/files/inputs.h"
#include "cli/files/line_check.h"
#include "cli/files/load_notes.h"
#include "cli/files/load_plan.h"
#include "cli/local_worker.h"
#include "cli/output.h"
#include "files/byte_file.h"
#include "storage/transaction.h"

namespace firn::cli {
namespace {

/// Whether the rest of the file could give a column its type, without the load noticing.
bool has_empty_column(const Survey& sample) {
  return !sample.whole && std::ranges::any_of(sample.columns, [](const FileColumn& column) {
    return !column.partition && !column.profile.has_values();
  });
}

class Loader {
 public:
  Loader(const LoadRequest& request, const Inputs& inputs, const Workplace& place)
      : request_(request), inputs_(inputs), session_(place.session), console_(place.console) {}

  session::LoadResult run() {
    survey_all(SurveyDepth::Sample);
    const std::optional<catalog::Relation> table = session_.find_relation(request_.table);
    const catalog::Relation* existing = table ? &*table : nullptr;
    // A column that has no place is no reason to read everything. The session refuses anything but a plain table.
    if (!table || table->kind() == catalog::RelationKind::Table) settle_questions(existing);
    try {
      return attempt();
    } catch (const Error& error) {
      if (!error.code().is_about_a_value() || has_bad_row_) throw;
    }
    survey_all(SurveyDepth::Copy);
    find_fault(plan(existing), existing != nullptr || !request_.hints.types.empty());
    return attempt();
  }

  /// Once the load has succeeded.
  void print_notes() const {
    for (std::size_t file = 0; file < surveys_.size(); ++file) {
      for (const std::vector<std::string>& notes :
           {notes_on(surveys_[file], request_.hints), used_plan_->remarks(file)}) {
        for (const std::string& note : notes)
          console_.note(printable(fmt::format("{}: {}\n", request_.files[file].name, note)));
      }
    }
  }

 private:
  [[nodiscard]] SurveyRequest request_for(std::size_t file, SurveyDepth depth, Watch watch) const {
    return {inputs_.path(file), request_.files[file].name, inputs_.plain_copy(file), request_.hints, depth,
            std::move(watch)};
  }

  Watch announce(std::size_t file) {
    return console_.step("Reading " + std::filesystem::path(request_.files[file].name).filename().string());
  }

  Survey survey(std::size_t file, SurveyDepth depth) {
    return survey_file(request_for(file, depth, announce(file)), session_.instance().store());
  }

  void survey_all(SurveyDepth depth) {
    surveys_.clear();
    for (std::size_t file = 0; file < request_.files.size(); ++file) {
      Survey found = survey(file, depth);
      if (found.plain && has_empty_column(found)) found = survey(file, SurveyDepth::Whole);
      if (!found.plain) found = survey(file, SurveyDepth::Copy);
      surveys_.push_back(std::move(found));
    }
  }

  [[nodiscard]] LoadPlan plan(const catalog::Relation* table) const {
    return {surveys_, request_.hints, table, session_.time_zone()};
  }

  /// Throws unless there is a plan. The user is asked only what the whole of the files leaves open.
  void settle_questions(const catalog::Relation* table) {
    try {
      used_plan_.emplace(plan(table));
    } catch (const OpenQuestion&) {
      if (std::ranges::all_of(surveys_, &Survey::whole)) throw;
      survey_all(SurveyDepth::Whole);
      used_plan_.emplace(plan(table));
    }
  }

  /// The engine would load a row of totals, and pass over an empty one without a word. So while it reads, this looks at
  /// the lines that no sample has covered, and gives a survey of the rows of each file that may have any such.
  [[nodiscard]] std::map<std::size_t, Survey> check_lines(const std::stop_token& stop) const {
    std::map<std::size_t, Survey> doubted;
    for (std::size_t file = 0; file < surveys_.size(); ++file) {
      if (surveys_[file].whole || has_only_data_lines(surveys_[file], stop)) continue;
      doubted.emplace(file, survey_file(request_for(file, SurveyDepth::Rows, {stop}), session_.instance().store()));
    }
    return doubted;
  }

  /// Throws if the engine has loaded a row that is no data.
  void confirm(const std::shared_future<std::map<std::size_t, Survey>>& checking) {
    has_bad_row_ = true;
    const std::map<std::size_t, Survey>& doubted = checking.get();
    has_bad_row_ = false;
    for (const auto& [file, rows] : doubted) {
      if (!rows.plain) throw files::file_error(rows.path, "it changed while it was being loaded");
      surveys_[file].skipped = rows.skipped;
    }
  }

  session::LoadResult attempt() {
    const Watch watch = console_.step("Loading");
    std::packaged_task task([this](const std::stop_token& stop) { return check_lines(stop); });
    const auto checking = task.get_future().share();
    std::jthread checker(std::move(task));
    const std::stop_callback cancel(watch.stop, [&] { checker.request_stop(); });
    const auto source = [&](const catalog::Relation* table) {
      session::NamedRows rows = used_plan_.emplace(plan(table)).rows();
      rows.confirm = [&] { confirm(checking); };
      return rows;
    };
    return session_.load(request_.table, source, watch);
  }

  /// Throws, naming the file, for a value that does not fit. Text always fits the types that were inferred from it.
  void find_fault(const LoadPlan& chosen, bool has_given_types) {
    storage::Store& store = session_.instance().store();
    for (std::size_t file = 0; file < surveys_.size(); ++file) {
      if (surveys_[file].declares_types()) {
        read_through(chosen.rows_of(file), file);
      } else if (has_given_types) {
        SurveyRequest request = request_for(file, SurveyDepth::Whole, announce(file));
        request.hints.quotes = surveys_[file].quotes;
        request.inspect = [&](std::int64_t line, std::size_t column, std::optional<std::string_view> text) {
          chosen.check(file, line, column, text);
        };
        survey_file(request, store);
      }
    }
  }

  void read_through(const plan::PlanRef& rows, std::size_t file) {
    try {
      storage::Transaction(session_.instance().store()).run(announce(file), [&](storage::Statement& statement) {
        for (const auto stream = statement.query(rows); !stream->next().empty();) {
        }
      });
    } catch (const Error& error) {
      const std::string_view message = error.what();
      if (!error.code().is_about_a_value() || message.find(inputs_.path(file).native()) != std::string_view::npos)
        throw;
      throw Error(error.code(), files::file_error(inputs_.path(file), message).what());
    }
  }

  const LoadRequest& request_;
  const Inputs& inputs_;
  session::Session& session_;
  Console& console_;
  std::vector<Survey> surveys_;
  std::optional<LoadPlan> used_plan_;
  /// A survey has refused a row, so reading the files again would find no more.
  bool has_bad_row_ = false;
};

void report(const Workplace& place, const LoadRequest& request, const session::LoadResult& loaded,
            const std::string& elapsed) {
  if (place.opening.format != Format::Table) {
    place.print(
        {.columns = {{"table", Type::varchar()}, {"rows_loaded", Type::counter()}, {"created", Type::boolean()}},
         .rows = {{loaded.table, Int128{loaded.rows}, loaded.created}}});
    return;
  }
  place.console.print(fmt::format("Loaded {} into {}{} in {}.\n", count_text(loaded.rows, "row"),
                                  loaded.created ? "the new table " : "", loaded.table, elapsed));
  if (!loaded.created) return;
  execution::Result columns{.columns = {{"name", Type::varchar()}, {"type", Type::varchar()}}};
  for (const catalog::Field& field : place.session.relation(request.table).fields)
    columns.rows.push_back({field.name, to_string(field.type)});
  place.print(columns);
}

}  // namespace

Answer carry_out(const Workplace& place, const LoadRequest& request) {
  if (request.files.empty()) throw Error(errc::kInvalidValue, "There is no file to load.");
  const auto start = std::chrono::steady_clock::now();
  const Inputs inputs(request.files, place.own_console, place.console,
                      place.session.instance().store().stage_folders().working());
  Loader loader(request, inputs, place);
  session::LoadResult loaded;
  try {
    loaded = loader.run();
  } catch (const Error& error) {
    throw inputs.renamed(error);
  }
  const std::string elapsed = duration_text(std::chrono::steady_clock::now() - start);
  loader.print_notes();
  report(place, request, loaded, elapsed);
  return {};
}

Status run_load(const Options& options, const LoadRequest& request) {
  const NamedFiles named(request.files);
  fmt::print(stderr, "{}", named.notes());
  LoadRequest listed{named.files(), request.table, request.hints};
  listed.hints.encoding = options.encoding;
  Options reading = options;
  reading.instance.schedule = false;
  for (const InputFile& file : listed.files) {
    if (!file.spooled) reading.instance.readable_files.push_back(file.path);
  }
  return Attachment(reading).perform(listed).status;
}

}  // namespace firn::cli
