#include "ingest/bucket_access.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "base/words.h"
#include "files/bucket.h"
#include "ingest/integrations.h"
#include "ingest/stage_files.h"

namespace firn::ingest {
namespace {

using Approval = catalog::BucketAccess::Approval;

std::string scheme_of(const std::string& url) { return ascii_lower(url.substr(0, url.find(':'))); }

/// An endpoint without a scheme takes HTTPS, unless it is on this machine.
std::optional<net::Url> endpoint_url(const std::string& text) {
  static const RE2 kLoopback(R"((localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?(/.*)?)");
  if (text.find_first_of("?#") != std::string::npos) return std::nullopt;
  if (text.find("://") != std::string::npos) return net::Url::parse(text);
  return net::Url::parse((RE2::FullMatch(text, kLoopback) ? "http://" : "https://") + text);
}

std::string endpoint_text(const net::Url& url) {
  return fmt::format("{}://{}:{}{}{}", url.secure ? "https" : "http", ascii_lower(url.host), url.port, url.target,
                     url.target.ends_with('/') ? "" : "/");
}

/// Whether the stage's integration lets Firn contact the stage's host. An endpoint must itself be among the approved
/// locations, or a role that may use the integration could choose any host.
bool allows_host(const catalog::Integration& integration, const catalog::Stage& stage) {
  if (!covers(integration.approved, stage.url)) return false;
  if (stage.bucket.endpoint.empty()) return true;
  const std::optional<net::Url> wanted = endpoint_url(stage.bucket.endpoint);
  return wanted && std::ranges::any_of(integration.approved, [&](const std::string& location) {
           const std::optional<net::Url> allowed = net::Url::parse(location);
           return allowed && endpoint_text(*allowed) == endpoint_text(*wanted);
         });
}

/// An administrator who changes something else has not approved an endpoint that another role left on the stage.
Approval approval_by(const bind::Names& names, const catalog::Stage& stage, bool sets_endpoint) {
  const bool knows_host =
      sets_endpoint || stage.bucket.endpoint.empty() || stage.bucket.approval == Approval::Administrator;
  if (knows_host && names.access().has_role(catalog::kAccountAdmin)) return Approval::Administrator;
  const auto* integration = names.catalog().find<catalog::Integration>({}, stage.storage_integration);
  const bool is_usable = integration != nullptr && names.access().allows(*integration, catalog::kUsage);
  return is_usable && allows_host(*integration, stage) ? Approval::Integration : Approval::None;
}

void require_approval(const catalog::Catalog& catalog, const catalog::Stage& stage) {
  if (stage.bucket.approval == Approval::Administrator) return;
  const auto* integration = catalog.find<catalog::Integration>({}, stage.storage_integration);
  if (stage.bucket.approval == Approval::Integration && integration != nullptr && allows_host(*integration, stage))
    return;
  throw catalog::not_authorized(fmt::format(
      "Firn may not contact the host of '{}'. That takes the role ACCOUNTADMIN to set the location, or a storage "
      "integration in which that role has listed the URL and its endpoint. Or start Firn with --map-url, to let a "
      "folder stand for it.",
      stage.url));
}

/// Returns the region to try first. Many services have it in their endpoint's name.
std::string likely_region(const catalog::Stage& stage) {
  static const RE2 kRegional(R"((?:^|/|\.)s3[.-](?:dualstack\.)?([a-z]+-[a-z0-9-]*\d)\.)");
  std::string region = stage.bucket.region;
  if (!region.empty() || RE2::PartialMatch(stage.bucket.endpoint, kRegional, &region)) return region;
  if (scheme_of(stage.url) == "s3gov") return "us-gov-west-1";
  return scheme_of(stage.url) == "s3china" ? "cn-north-1" : "us-east-1";
}

void set_keys(net::S3Address& address, const std::string& credentials) {
  const files::Properties keys = files::nested_properties("CREDENTIALS", credentials);
  address.key_id = trimmed(option_text(keys, "AWS_KEY_ID").value_or(""));
  address.secret_key = trimmed(option_text(keys, "AWS_SECRET_KEY").value_or(""));
  address.token = trimmed(option_text(keys, "AWS_TOKEN").value_or(""));
  // The id and the token go into headers.
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  if (!address.key_id.empty() && !address.secret_key.empty() &&
      std::ranges::none_of(address.key_id + address.secret_key + address.token, is_control))
    return;
  throw compilation_error(errc::kInvalidValue,
                          "The credentials for S3 need AWS_KEY_ID and AWS_SECRET_KEY, each on one line.");
}

}  // namespace

void set_bucket_access(storage::Store& store, const bind::Names& names, const files::Properties& options,
                       catalog::Stage& stage) {
  catalog::BucketAccess& bucket = stage.bucket;
  if (const auto endpoint = option_text(options, "ENDPOINT")) {
    // The value is not shown, in case it holds a password.
    if (!endpoint->empty() && !endpoint_url(*endpoint))
      throw compilation_error(errc::kInvalidValue,
                              "ENDPOINT takes a host, as in 'host', 'host:port' or 'http://host:port'.");
    bucket.endpoint = *endpoint;
  }
  if (const auto region = option_text(options, "REGION")) {
    if (!region->empty() && !net::is_region_name(*region))
      files::throw_invalid_value("REGION", *region, "It takes a name such as 'eu-west-1'.");
    bucket.region = *region;
  }
  bucket.approval = approval_by(names, stage, options.contains("ENDPOINT"));
  if (const auto credentials = option_text(options, "CREDENTIALS")) {
    if (!credentials->starts_with('{'))
      files::throw_invalid_value("CREDENTIALS", "...", "It takes options in parentheses.");
    const files::Properties keys = files::nested_properties("CREDENTIALS", *credentials);
    stage.has_credentials = !keys.empty();
    const bool has_keys = keys.contains("AWS_KEY_ID") || keys.contains("AWS_SECRET_KEY");
    bucket.credentials = has_keys ? store.secret_key().encrypt(*credentials) : "";
  } else if (!names.access().has_role(catalog::kAccountAdmin)) {
    // The keys may be an administrator's, which were given for the old location alone.
    bucket.credentials.clear();
    stage.has_credentials = false;
  }
}

void require_approved_endpoint(const catalog::Stage& stage) {
  if (stage.bucket.endpoint.empty() || stage.bucket.approval != Approval::None) return;
  throw catalog::not_authorized(
      "Firn may not contact the stage's ENDPOINT. That takes the role ACCOUNTADMIN to give the ENDPOINT, or a storage "
      "integration in which that role has listed the URL and its endpoint.");
}

std::string canonical_endpoint(const catalog::Stage& stage) {
  return stage.bucket.endpoint.empty() ? "" : endpoint_text(endpoint_url(stage.bucket.endpoint).value());
}

bool names_a_host(const catalog::Stage& stage) {
  const std::string scheme = scheme_of(stage.url);
  if (!stage.bucket.endpoint.empty()) return scheme.starts_with("s3");
  return is_one_of(scheme, "s3 s3gov s3china") && !(stage.bucket.credentials.empty() && stage.bucket.region.empty());
}

std::shared_ptr<const files::FileStore> open_bucket(storage::Store& store, const catalog::Catalog& catalog,
                                                    const catalog::Stage& stage, const std::stop_token& stop) {
  static const RE2 kBucket(R"(\w+://([A-Za-z0-9][\w.-]*)(?s:/.*)?)");
  require_approval(catalog, stage);
  net::S3Address address{.region = likely_region(stage)};
  if (!RE2::FullMatch(stage.url, kBucket, &address.bucket))
    throw compilation_error(errc::kInvalidValue, fmt::format("'{}' does not begin with a bucket's name.", stage.url));
  if (!stage.bucket.endpoint.empty()) address.endpoint = endpoint_url(stage.bucket.endpoint).value();
  if (scheme_of(stage.url) == "s3china") address.domain += ".cn";
  if (!stage.bucket.credentials.empty()) set_keys(address, store.secret_key().decrypt(stage.bucket.credentials));
  std::string label = fmt::format("{}://{}/", scheme_of(stage.url), address.bucket);
  return std::make_shared<files::Bucket>(std::make_shared<net::S3Client>(std::move(address), std::move(label), stop),
                                         store.stage_folders().working());
}

}  // namespace firn::ingest
