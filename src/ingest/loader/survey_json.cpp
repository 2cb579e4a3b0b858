// The survey of a JSON file.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "ingest/loader/survey_parts.h"
#include "types/json.h"

namespace firn::ingest::loader {
namespace {

/// Any row may bring a new key, so this always reads the whole file. Besides JSON Lines it takes objects that span
/// lines, and one array of them.
class JsonSurveyor {
 public:
  explicit JsonSurveyor(const SurveyRequest& request)
      : request_(request),
        copy_(request),
        survey_{.path = request.path,
                .source = {.format = plan::FileSource::Format::JsonLines},
                .scanned = {Type::varchar()}} {}

  Survey run() && {
    const auto reader = files::read_json(request_.path, {.type = files::FormatType::Json,
                                                         .encoding = request_.hints.encoding,
                                                         .strip_outer_array = true,
                                                         .lenient = true});
    while (reader->read(record_)) {
      keep_watch(request_.watch, *reader, record_);
      if (const auto& problem = record_.fault) throw fault(problem->offset, problem->message);
      take_document(record_.fields.front().text);
    }
    if (survey_.columns.empty()) throw files::file_error(request_.path, "it is empty");
    survey_.plain = copy_.is_wanted() || reader->is_plain();
    copy_.finish(survey_.source);
    return std::move(survey_);
  }

 private:
  [[nodiscard]] Error fault(std::size_t offset, std::string_view detail) const {
    return files::file_error(request_.path, fmt::format("line {}: {}", record_.place_of(offset).line, detail));
  }

  void take_document(const std::string& document) {
    if (!document.starts_with('{'))
      throw fault(0, fmt::format("each row must be a JSON object, but here is '{}'", utf8::prefix(document, 60)));
    const std::int64_t line = record_.start.line;
    auto members = json::member_views(document);
    if (std::ranges::any_of(members, [&](const auto& member) { return !columns_.contains(member.first); })) {
      // Canonical JSON sorts its keys, but new columns should come in the file's order.
      std::ranges::stable_sort(members, {},
                               [&](const auto& member) { return record_.text.find(json::string(member.first)); });
    }
    std::vector<bool> seen(survey_.columns.size());
    for (const auto& [key, value] : members) {
      const std::size_t column = column_of(key);
      seen.resize(survey_.columns.size());
      if (seen[column]) throw fault(0, fmt::format("two keys fold to the name {}", survey_.columns[column].name));
      seen[column] = true;
      survey_.columns[column].profile.add_json(value, line);
      if (request_.inspect)
        request_.inspect(line, column, value == json::kNull ? std::nullopt : std::optional(json::unquote(value)));
    }
    for (std::size_t i = 0; i < seen.size() && request_.inspect; ++i) {
      if (!seen[i]) request_.inspect(line, i, std::nullopt);
    }
    if (copy_.is_wanted()) copy_.write(document + '\n');
  }

  std::size_t column_of(const std::string& key) {
    if (const auto known = columns_.find(key); known != columns_.end()) return known->second;
    auto column = std::ranges::find(survey_.columns, fold_name(key), &FileColumn::name);
    if (column == survey_.columns.end()) column = survey_.columns.emplace(column, key);
    column->keys.push_back(key);
    return columns_[key] = static_cast<std::size_t>(column - survey_.columns.begin());
  }

  const SurveyRequest& request_;
  PlainCopy copy_;
  Survey survey_;
  std::map<std::string, std::size_t> columns_;
  files::Record record_;
};

}  // namespace

Survey survey_json(const SurveyRequest& request) { return JsonSurveyor(request).run(); }

}  // namespace firn::ingest::loader
