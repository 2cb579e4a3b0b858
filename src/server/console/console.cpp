#include "server/console/console.h"

#include <algorithm>
#include <limits>

#include "base/strings.h"
#include "bind/functions/registry.h"
#include "server/console/console_files.h"
#include "server/console/worksheets.h"
#include "server/http/gzip.h"
#include "sql/keywords.h"
#include "sql/splitter.h"
#include "types/json.h"

namespace firn::server {
namespace {

/// The content security policy allows inline styles, since the editor and the charts set them from script.
constexpr const char* kPolicy =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'";

const char* content_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return name.ends_with(".html") ? "text/html; charset=utf-8" : "text/plain; charset=utf-8";
}

HttpResponse file_reply(const ConsoleFile& file, const HttpRequest& request) {
  HttpResponse reply{.content_type = content_type(file.name),
                     .headers = {{"Content-Security-Policy", kPolicy}, {"Referrer-Policy", "no-referrer"}}};
  if (request.header("accept-encoding").find("gzip") == std::string::npos) {
    reply.body = gunzip(file.gzipped, std::numeric_limits<std::int32_t>::max());
  } else {
    reply.body = file.gzipped;
    reply.headers["Content-Encoding"] = "gzip";
  }
  return reply;
}

std::string setup_json(const Services& services) {
  std::vector<std::string> keywords;
  std::ranges::transform(sql::keywords(), std::back_inserter(keywords), json::string);
  std::vector<std::string> functions;
  for (const bind::FunctionInfo& function : bind::all_functions())
    functions.push_back(json::array({json::string(function.name), json::string(function.summary)}));
  return json::object({{"open", json::boolean(services.logins.is_open())},
                       {"keywords", json::array(keywords)},
                       {"functions", json::array(functions)}});
}

std::string statements_json(std::string_view script) {
  if (!utf8::is_valid(script)) throw Refusal(400, "The script is not UTF-8.");
  std::vector<std::string> found;
  for (const sql::StatementText& statement : sql::split_script(script))
    found.push_back(json::object({{"text", json::string(statement.text)}, {"line", json::number(statement.line)}}));
  return json::array(found);
}

}  // namespace

std::optional<HttpResponse> serve_console(Services& services, const HttpRequest& request) {
  constexpr std::string_view kFolder = "/console/";
  if (request.path != "/" && !request.path.starts_with(kFolder)) return std::nullopt;
  const std::string name = request.path == "/" ? "index.html" : request.path.substr(kFolder.size());
  if (name == "split" && request.method == "POST") return HttpResponse{.body = statements_json(request.body)};
  if (name == "worksheets") return serve_worksheets(services, request);
  if (request.method != "GET" && request.method != "HEAD") throw Refusal(405, "This path does not take that method.");
  if (name == "setup") return HttpResponse{.body = setup_json(services)};
  const auto file = std::ranges::find(console_files(), name, &ConsoleFile::name);
  if (file == console_files().end()) throw no_such_path();
  return file_reply(*file, request);
}

}  // namespace firn::server
