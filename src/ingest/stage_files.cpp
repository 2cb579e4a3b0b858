#include "ingest/stage_files.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "access/checks.h"
#include "access/user_stages.h"
#include "base/strings.h"
#include "base/words.h"
#include "ingest/bucket_access.h"
#include "ingest/integrations.h"
#include "sql/parser.h"

namespace firn::ingest {

using namespace execution;

namespace {

constexpr std::string_view kAfterScheme = "://";

/// Returns where the bucket's name ends.
std::size_t bucket_end(std::string_view url) {
  return std::min(url.find('/', url.find(kAfterScheme) + kAfterScheme.size()), url.size());
}

std::string with_plain_scheme(const std::string& url) {
  const std::size_t end = url.find(kAfterScheme);
  return ascii_lower(url.substr(0, end)) + url.substr(end);
}

/// Finds the files at a URL of the stage. The longest mapped URL that covers it decides, and otherwise its bucket has
/// them.
StageFiles external_stage(const Services& services, const catalog::Catalog& catalog, const catalog::Stage& stage,
                          const std::string& typed, const std::stop_token& stop) {
  check_cloud_url(typed);
  const std::string url = with_plain_scheme(typed);
  std::optional<StageFiles> best;
  for (const auto& [mapped, folder] : services.mapped_urls) {
    const std::string base = with_plain_scheme(mapped.ends_with('/') ? mapped : mapped + '/');
    if (!(url + '/').starts_with(base) || (best && best->label.size() > base.size())) continue;
    best = StageFiles{.folder = std::make_shared<files::Folder>(folder),
                      .prefix = files::checked_name(url.substr(std::min(base.size(), url.size()))),
                      .label = base,
                      .key = base.substr(bucket_end(base) + 1),
                      .address = base,
                      .external = true};
  }
  if (best) return *best;
  const std::string bucket = url.substr(0, bucket_end(url));
  if (names_a_host(stage)) {
    return {.folder = open_bucket(services.store, catalog, stage, stop),
            .prefix = files::checked_name(url.substr(bucket.size())),
            .label = bucket + '/',
            .address = bucket + '/',
            .endpoint_mark = stage.bucket.endpoint.empty() ? "" : " at " + canonical_endpoint(stage),
            .external = true};
  }
  const char* advice =
      !url.starts_with("s3") ? "Of cloud storage, Firn reaches only S3. Start"
      : url.starts_with("s3compat")
          ? "To reach the bucket, give its ENDPOINT. Or start"
          : "To reach the bucket, give CREDENTIALS with a key, or for a public one its REGION. Or start";
  throw Error(errc::kUnmappedUrl,
              fmt::format("No local folder stands for '{}'. {} Firn with --map-url {}=FOLDER, where FOLDER holds what "
                          "the bucket would.",
                          url, advice, bucket));
}

/// Returns the stage that a statement with a bare URL describes.
catalog::Stage stage_at(storage::Store& store, const bind::Names& names, const std::string& url,
                        const sql::Options& options) {
  files::Properties given;
  for (const sql::Option& option : options) given.emplace(option.name, option.value.value_or(""));
  catalog::Stage stage;
  stage.url = url;
  stage.storage_integration = option_text(given, "STORAGE_INTEGRATION").value_or("");
  set_bucket_access(store, names, given, stage);
  return stage;
}

StageFiles internal_stage(const std::filesystem::path& folder, const sql::StageLocation& location, std::string label) {
  return {.folder = std::make_shared<files::Folder>(folder),
          .prefix = files::checked_name(location.path),
          .label = std::move(label),
          .address = folder.filename().string() + '/'};
}

std::string joined(const std::string& above, std::string_view below) {
  if (above.empty() || below.empty() || above.ends_with('/')) return above + std::string(below);
  return above + '/' + std::string(below);
}

StageFiles stage_with_url(const Services& services, const catalog::Catalog& catalog, const catalog::Stage& stage,
                          const std::string& path, const std::stop_token& stop) {
  const std::string url = joined(stage.url, path);
  check_integration(catalog, stage, url);
  StageFiles found = external_stage(services, catalog, stage, url, stop);
  if (const auto* integration = catalog.find<catalog::Integration>({}, stage.storage_integration))
    found.blocked = integration->blocked;
  return found;
}

}  // namespace

bool is_in_bucket(const Services& services, const catalog::Stage& stage) {
  return names_a_host(stage) && std::ranges::none_of(services.mapped_urls, [&](const auto& mapping) {
           return covers({with_plain_scheme(mapping.first)}, with_plain_scheme(stage.url));
         });
}

void check_cloud_url(const std::string& url) {
  const std::size_t end = url.find(kAfterScheme);
  const bool known = end != std::string::npos &&
                     is_one_of(ascii_lower(url.substr(0, end)), "s3 s3gov s3china s3compat gcs azure") &&
                     bucket_end(url) > end + kAfterScheme.size();
  // The URL's query is not shown, in case it holds a token.
  const std::size_t query = url.find('?');
  if (!known || query != std::string::npos) {
    throw compilation_error(errc::kInvalidValue,
                            fmt::format("invalid URL prefix found in: '{}'. It takes s3://, gcs:// or azure://, then a "
                                        "bucket and a path.",
                                        url.substr(0, query)));
  }
  files::checked_name(url);
}

StageFiles StageFiles::open(const SessionState& state, const bind::Names& names, const sql::StageLocation& location,
                            const std::stop_token& stop, const sql::Options& options) {
  using Kind = sql::StageLocation::Kind;
  const storage::StageFolders& folders = state.services.store.stage_folders();
  if (state.is_in_bind_stage(location)) return internal_stage(state.bind_stage->folder(), location, "");
  if (location.kind == Kind::Url) {
    access::authorize_url(state, names);
    return stage_with_url(state.services, names.catalog(),
                          stage_at(state.services.store, names, location.path, options), "", stop);
  }
  if (location.kind == Kind::User)
    return internal_stage(folders.of(access::owner_of_user_stage(state, names.catalog())), location, "");
  if (location.kind == Kind::Table) {
    const catalog::Relation& table = names.relation(location.name, "Table");
    if (table.kind() != catalog::RelationKind::Table) {
      throw compilation_error(errc::kNoSuchObject, fmt::format("'{}' is not a table, so it has no stage.", table.name),
                              location.name.location);
    }
    names.access().require(table, catalog::kOwnership);
    StageFiles stage = internal_stage(folders.of(table.id), location, "");
    stage.defaults = table.load_defaults();
    stage.schema = table.parent;
    return stage;
  }
  const auto& named = names.object<catalog::Stage>(location.name);
  names.access().require(named, named.url.empty() ? "READ" : catalog::kUsage);
  const bool is_plain = catalog::display_name(named.name) == named.name;
  StageFiles stage = named.url.empty() ? internal_stage(folders.of(named.id), location,
                                                        (is_plain ? ascii_lower(named.name) : named.name) + '/')
                                       : stage_with_url(state.services, names.catalog(), named, location.path, stop);
  stage.defaults = named.defaults;
  stage.schema = named.parent;
  return stage;
}

std::vector<files::FileInfo> StageFiles::list(const std::optional<std::string>& pattern) const {
  std::vector<files::FileInfo> found = folder->list(prefix);
  std::erase_if(found, [&](const files::FileInfo& file) { return covers(blocked, address + file.name); });
  if (!pattern) return found;
  const re2::RE2 expression(*pattern, re2::RE2::Quiet);
  if (!expression.ok()) {
    files::throw_invalid_value(
        "PATTERN", *pattern, fmt::format("It takes a regular expression, such as '.*[.]csv': {}.", expression.error()));
  }
  std::erase_if(found, [&](const files::FileInfo& file) {
    const std::size_t below = file.name.rfind('/', prefix.size()) + 1;
    return std::ranges::none_of(std::array{label + file.name, key + file.name, file.name.substr(below)},
                                [&](const std::string& path) { return re2::RE2::FullMatch(path, expression); });
  });
  return found;
}

files::FileInfo StageFiles::file(std::string_view location) const {
  if (std::optional<files::FileInfo> found = covers(blocked, address + prefix) ? std::nullopt : folder->find(prefix)) {
    found->path = found->local_path();
    return *std::move(found);
  }
  throw compilation_error(errc::kNoSuchObject, fmt::format("File '{}' not found in stage.", location));
}

std::string StageFiles::name_of(std::string_view relative) const {
  std::string name = files::checked_name(joined(prefix, relative));
  if (covers(blocked, address + name))
    throw catalog::not_authorized(fmt::format("Location '{}{}' is blocked by the stage's integration.", address, name));
  return name;
}

files::Format StageFiles::format(const bind::Names& names, const std::optional<std::string>& given) const {
  return files::make_format(given ? resolved_format(names, files::nested_properties("FILE_FORMAT", *given))
                                  : resolved_format(names, defaults.format, schema));
}

files::Properties resolved_format(const bind::Names& names, files::Properties format, ObjectId schema) {
  const auto named = format.extract("FORMAT_NAME");
  if (!named) return format;
  const sql::Name name = sql::parse_name(named.mapped());
  const auto* nearby = name.parts.size() == 1
                           ? names.catalog().find<catalog::FileFormat>(schema, name.last(), names.path().session)
                           : nullptr;
  const files::Properties& options = (nearby != nullptr ? *nearby : names.object<catalog::FileFormat>(name)).options;
  format.insert(options.begin(), options.end());
  return format;
}

files::Properties options_by_name(const sql::Options& options, std::string_view known, std::string_view statement) {
  files::Properties found;
  for (const sql::Option& option : options) {
    if (!is_one_of(option.name, known)) {
      const auto words = split_words(known);
      files::throw_unknown_option(option.name, statement, {words.begin(), words.end()});
    }
    if (!found.emplace(option.name, option.value.value_or("")).second) {
      throw compilation_error(errc::kInvalidValue, fmt::format("duplicate property '{}'", option.name),
                              option.location);
    }
  }
  return found;
}

std::optional<std::string> option_text(const files::Properties& options, const std::string& name) {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : std::optional(found->second);
}

bool option_flag(const files::Properties& options, const std::string& name, bool otherwise) {
  const std::optional<std::string> text = option_text(options, name);
  return text ? files::boolean_property(name, *text) : otherwise;
}

}  // namespace firn::ingest
