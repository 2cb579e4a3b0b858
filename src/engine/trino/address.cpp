#include "engine/trino/address.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/strings.h"
#include "net/s3_client.h"

namespace firn::engine::trino {
namespace {

constexpr int kLastPort = 65535;

Error malformed(const std::string& why) { return {errc::kInvalidValue, why}; }

std::int64_t number_in(std::string_view name, const std::string& value, std::int64_t least) {
  std::int64_t number = 0;
  if (!RE2::FullMatch(value, R"((\d{1,9}))", &number) || number < least)
    throw malformed(fmt::format("The engine's setting '{}' needs a whole number of at least {}.", name, least));
  return number;
}

void set(Address& address, std::string_view name, const std::string& value) {
  if (name == "tls") {
    if (value != "true" && value != "false") throw malformed("The engine's setting 'tls' needs true or false.");
    address.tls = value == "true";
  } else if (name == "location") {
    address.location = value.substr(0, value.find_last_not_of('/') + 1);
  } else if (name == "s3_endpoint") {
    if (!net::Url::parse(value))
      throw malformed("The engine's setting 's3_endpoint' needs a URL that starts with http:// or https://.");
    address.s3_endpoint = value;
  } else if (name == "s3_region") {
    if (!net::is_region_name(value))
      throw malformed("The engine's setting 's3_region' needs a name such as eu-west-1.");
    address.s3_region = value;
  } else if (name == "schema") {
    if (!RE2::FullMatch(value, "[a-z][a-z0-9]*(_[a-z0-9]+)*"))
      throw malformed(
          "The engine's setting 'schema' needs small letters and digits, with single underscores between them.");
    address.schema = value;
  } else if (name == "patience") {
    address.patience = std::chrono::seconds(number_in(name, value, 2));
  } else if (name == "compact_after") {
    address.compact_after = number_in(name, value, 1);
  } else if (name == "keep_snapshots") {
    address.keep_snapshots = std::chrono::seconds(number_in(name, value, 1));
  } else {
    throw malformed(
        fmt::format("The engine has no setting '{}'. It takes tls, location, s3_endpoint, s3_region, schema, patience, "
                    "compact_after and keep_snapshots.",
                    name));
  }
}

}  // namespace

Address Address::parse(std::string_view url) {
  static const RE2 kForm(R"(trino://(?:([^/]*)@)?([^/?]*)/?([^?]*?)/?(?:\?(.*))?)");
  static const RE2 kPlace(R"((?:([\w.-]+)|\[([[:xdigit:]:.]+)\])(?::(\d{1,5}))?)");
  Address address{std::string(url)};
  std::string user;
  std::string place;
  std::string bracketed;
  std::string settings;
  if (!RE2::FullMatch(address.text, kForm, &user, &place, &address.catalog, &settings))
    throw malformed("An engine is 'embedded', or trino://[USER@]HOST:PORT/CATALOG.");
  if (!RE2::FullMatch(user, R"([\w.@+-]*)"))
    throw malformed("Before the @ goes a plain user name alone. A password goes in $FIRN_TRINO_PASSWORD.");
  if (!RE2::FullMatch(place, kPlace, &address.host, &bracketed, &address.port) ||
      (!address.port.empty() && std::stoi(address.port) > kLastPort))
    throw malformed("After trino:// go a host and a port, such as 127.0.0.1:8080.");
  if (!RE2::FullMatch(address.catalog, R"([\w-]+)"))
    throw malformed("After the port goes /CATALOG, and no schema: Firn makes its own.");
  if (!user.empty()) address.user = user;
  address.host += bracketed;
  address.catalog = ascii_lower(address.catalog);
  for (const std::string_view setting : split_text(settings, "&")) {
    const std::size_t equals = std::min(setting.find('='), setting.size());
    if (!setting.empty())
      set(address, setting.substr(0, equals), std::string(setting.substr(std::min(equals + 1, setting.size()))));
  }
  if (address.takes_files() && !RE2::FullMatch(address.location, R"(s3://[A-Za-z0-9][\w.-]*(/.*)?)"))
    throw malformed("The engine's settings 's3_endpoint' and 's3_region' need a location such as s3://bucket/firn.");
  if (address.port.empty()) address.port = address.tls ? "443" : "8080";
  return address;
}

std::string Address::authority() const {
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + port;
}

}  // namespace firn::engine::trino
