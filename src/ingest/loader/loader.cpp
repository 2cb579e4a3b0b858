#include "ingest/loader/loader.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "files/byte_file.h"
#include "ingest/loader/line_check.h"
#include "ingest/loader/load_notes.h"
#include "ingest/loader/load_plan.h"
#include "storage/transaction.h"

namespace firn::ingest::loader {
namespace {

/// Whether the rest of the file could give a column its type, without the load noticing.
bool has_empty_column(const Survey& sample) {
  return !sample.whole && std::ranges::any_of(sample.columns, [](const FileColumn& column) {
    return !column.partition && !column.profile.has_values();
  });
}

class Loader {
 public:
  Loader(const LoadRequest& request, const Inputs& inputs, const LoadTarget& target, const LoadClient& client)
      : request_(request), inputs_(inputs), target_(target), client_(client) {}

  LoadResult run() {
    survey_all(SurveyDepth::Sample);
    const std::optional<catalog::Relation> table = target_.find();
    const catalog::Relation* existing = table ? &*table : nullptr;
    // A column that the table lacks is reported now, before the files are read in full. The session itself refuses
    // anything but a plain table.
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

  /// Returns the notes on how the files were read. The load must have succeeded.
  [[nodiscard]] std::vector<std::string> all_notes() const {
    std::vector<std::string> all;
    for (std::size_t file = 0; file < surveys_.size(); ++file) {
      for (const std::vector<std::string>& notes :
           {notes_on(surveys_[file], request_.hints), used_plan_->remarks(file)}) {
        for (const std::string& note : notes) all.push_back(fmt::format("{}: {}", request_.files[file].name, note));
      }
    }
    return all;
  }

 private:
  [[nodiscard]] SurveyRequest request_for(std::size_t file, SurveyDepth depth, Watch watch) const {
    return {inputs_.path(file), request_.files[file].name, inputs_.plain_copy(file), request_.hints, depth,
            std::move(watch)};
  }

  Watch announce(std::size_t file) {
    return client_.step("Reading " + std::filesystem::path(request_.files[file].name).filename().string());
  }

  Survey survey(std::size_t file, SurveyDepth depth) {
    return survey_file(request_for(file, depth, announce(file)), target_.store);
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
    return {surveys_, request_.hints, table, target_.time_zone};
  }

  /// Makes the plan, or throws. The user is asked only the questions that the whole of the files leaves open.
  void settle_questions(const catalog::Relation* table) {
    try {
      used_plan_.emplace(plan(table));
    } catch (const OpenQuestion&) {
      if (std::ranges::all_of(surveys_, &Survey::whole)) throw;
      survey_all(SurveyDepth::Whole);
      used_plan_.emplace(plan(table));
    }
  }

  /// The engine would load a row of totals, and silently skip an empty one. So while it reads, this checks the lines
  /// that no sample has covered, and returns a survey of the rows of each file that may have such lines.
  [[nodiscard]] std::map<std::size_t, Survey> check_lines(const std::stop_token& stop) const {
    std::map<std::size_t, Survey> doubted;
    for (std::size_t file = 0; file < surveys_.size(); ++file) {
      if (surveys_[file].whole || has_only_data_lines(surveys_[file], stop)) continue;
      doubted.emplace(file, survey_file(request_for(file, SurveyDepth::Rows, {stop}), target_.store));
    }
    return doubted;
  }

  /// Throws if the engine has loaded a row that is not data.
  void confirm(const std::shared_future<std::map<std::size_t, Survey>>& checking) {
    has_bad_row_ = true;
    const std::map<std::size_t, Survey>& doubted = checking.get();
    has_bad_row_ = false;
    for (const auto& [file, rows] : doubted) {
      if (!rows.plain) throw files::file_error(rows.path, "it changed while it was being loaded");
      surveys_[file].skipped = rows.skipped;
    }
  }

  LoadResult attempt() {
    const Watch watch = client_.step("Loading");
    std::packaged_task task([this](const std::stop_token& stop) { return check_lines(stop); });
    const auto checking = task.get_future().share();
    std::jthread checker(std::move(task));
    const std::stop_callback cancel(watch.stop, [&] { checker.request_stop(); });
    const auto source = [&](const catalog::Relation* table) {
      NamedRows rows = used_plan_.emplace(plan(table)).rows();
      rows.confirm = [&] { confirm(checking); };
      return rows;
    };
    return target_.write(source, watch);
  }

  /// Throws, naming the file, for a value that does not fit. Text always fits the types that were inferred from it.
  void find_fault(const LoadPlan& chosen, bool has_given_types) {
    storage::Store& store = target_.store;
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
      storage::Transaction(target_.store).run(announce(file), [&](storage::Statement& statement) {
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
  const LoadTarget& target_;
  const LoadClient& client_;
  std::vector<Survey> surveys_;
  std::optional<LoadPlan> used_plan_;
  /// Whether a survey has refused a row, in which case reading the files again would find no more.
  bool has_bad_row_ = false;
};

}  // namespace

LoadOutcome load_files(const LoadRequest& request, const LoadTarget& target, const LoadClient& client) {
  if (request.files.empty()) throw Error(errc::kInvalidValue, "There is no file to load.");
  const Inputs inputs(request.files, client, target.store.stage_folders().working());
  Loader loader(request, inputs, target, client);
  try {
    return {loader.run(), loader.all_notes()};
  } catch (const Error& error) {
    throw inputs.renamed(error);
  }
}

}  // namespace firn::ingest::loader
