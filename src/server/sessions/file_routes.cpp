#include "server/sessions/file_routes.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include "base/strings.h"
#include "base/words.h"
#include "execution/listing.h"
#include "files/folder.h"
#include "types/decimal.h"

namespace firn::server {
namespace {

bool has_any_of(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

std::string base_name(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string extension_of(std::string_view name) {
  return ascii_lower(std::filesystem::path(name).extension().string());
}

Int128 major_version(const Connection& connection) {
  const std::string& version = connection.client_version;
  return parse_digits(version.substr(0, version.find('.')), 0).value_or(0);
}

/// Only the routes by token let a driver report a skipped file, and most drivers would take those only over HTTPS.
FileRoute best_route(const Connection& connection, const execution::Result& result) {
  constexpr int kFirstJdbcWithoutGoogle = 4;
  const bool is_node = connection.client == "JavaScript";
  if (result.verb == execution::Verb::Put) {
    const bool is_one_file = !has_any_of(result.transfer->local, "*?[");
    if (connection.is_python_5) return FileRoute::Token;
    if (connection.is_python() && is_one_file) return FileRoute::SingleUrl;
    // Node's driver does not escape the name in the URL that it makes.
    if (is_node && is_one_file && !has_any_of(base_name(result.transfer->local), "#%\t\r\n"))
      return FileRoute::TokenOrUrl;
    // Drivers repeat a PUT without its bind values.
    if (result.bind_count > 0) return FileRoute::SharedDisk;
  }
  if (connection.client == "Go") return FileRoute::UrlAfterPattern;
  if (connection.client == "JDBC")
    return major_version(connection) >= kFirstJdbcWithoutGoogle ? FileRoute::UrlWithoutGoogle : FileRoute::SharedDisk;
  // Any other driver might turn to Google's servers.
  return connection.is_python() || is_node ? FileRoute::Url : FileRoute::SharedDisk;
}

/// Returns a staged file that the PUT could write to, judging by its path alone.
std::optional<std::string> file_in_the_way(const execution::Transfer& transfer) {
  const std::string pattern = base_name(transfer.local);
  const auto matches = [&](const std::string& name) {
    return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  for (const files::FileInfo& file : files::Folder(transfer.folder).list("")) {
    if (has_any_of(file.name, "/")) continue;
    const bool may_be_compressed = transfer.auto_compress && file.name.ends_with(".gz");
    if (matches(file.name) || (may_be_compressed && matches(file.name.substr(0, file.name.size() - 3))))
      return file.name;
  }
  return std::nullopt;
}

/// The server has no say in what a driver writes to the disk, so it can only refuse beforehand.
void check_shared_disk(const Submission& submission, const execution::Result& result) {
  const bool is_upload = result.verb == execution::Verb::Put;
  if (!submission.is_local) {
    throw Error(
        errc::kUnsupported,
        is_upload && result.bind_count > 0
            ? "This PUT has a bind variable, so its driver must be on Firn's own machine. Write the value in it."
            : "This driver can PUT and GET only on Firn's own machine.");
  }
  // Go's driver skips a file rightly, but writes over one without truncating it. The others replace a file unasked.
  const bool is_go = submission.connection->client == "Go";
  if (!is_upload || result.transfer->overwrite != is_go) return;
  if (const std::optional<std::string> name = file_in_the_way(*result.transfer)) {
    throw Error(errc::kUnsupported,
                fmt::format("The stage has the file '{}', which this driver {}.", *name,
                            is_go ? "can replace only if the PUT has no bind variable"
                                  : "would not skip. Remove it first, or replace it with OVERWRITE = TRUE"));
  }
}

/// Returns the row that the Python connector would show for a skipped file, less what only the local file can tell.
std::optional<bind::Table> skipped_file(const execution::Transfer& transfer) {
  const std::string source = base_name(transfer.local);
  const bool compresses =
      may_compress(transfer, source) && !is_one_of(extension_of(source), ".bz2 .br .orc .parquet .zst");
  const std::string target = compresses ? source + ".gz" : source;
  if (transfer.overwrite || source == ".." || !files::Folder(transfer.folder).find(target)) return std::nullopt;
  execution::Listing rows(
      "source target source_size:number target_size:number source_compression target_compression status message");
  rows.add({{"source", source},
            {"target", target},
            {"target_size", std::int64_t{0}},
            {"status", "SKIPPED"},
            {"message", "A file of this name is in the stage. OVERWRITE = TRUE replaces it."}});
  return rows.take();
}

}  // namespace

void route_files(const Submission& submission, Outcome& outcome) {
  const FileRoute route = outcome.encoding.files = best_route(*submission.connection, *outcome.result);
  if (route == FileRoute::SharedDisk) check_shared_disk(submission, *outcome.result);
  // The connector's internal uploads, such as those of write_pandas, cannot take rows for an answer.
  if (route != FileRoute::SingleUrl || field(submission.message.fields, "isInternal") == "true") return;
  if (std::optional<bind::Table> row = skipped_file(*outcome.result->transfer)) {
    execution::Result report = execution::result_of(*std::move(row));
    execution::Result result = *outcome.result;
    result.columns = std::move(report.columns);
    result.rows = std::move(report.rows);
    outcome.result = std::make_shared<const execution::Result>(std::move(result));
    outcome.encoding.skips_upload = true;
  }
}

bool may_compress(const execution::Transfer& transfer, std::string_view name) {
  return transfer.auto_compress && is_one_of(transfer.source_compression, "AUTO_DETECT NONE") &&
         !is_one_of(extension_of(name), ".gz .tgz .svgz");
}

}  // namespace firn::server
