// URLs and IP addresses, taken apart into objects.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "kernels/kernel.h"
#include "types/json.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

std::string refusal(Text what, Text problem, bool permissive) {
  if (!permissive) throw Error(errc::kBadAddress, fmt::format("Error parsing {}: {}", what, problem));
  return json::object({{"error", json::string(problem)}});
}

std::string text_or_null(Text text) { return text.empty() ? std::string(json::kNull) : json::string(text); }

std::string query_parameters(Text query) {
  if (query.empty()) return std::string(json::kNull);
  std::map<std::string, std::string> last;
  for (const Text pair : split_text(query, "&")) {
    const std::size_t equals = pair.find('=');
    if (pair.empty()) continue;
    last[std::string(pair.substr(0, equals))] =
        equals == Text::npos ? std::string(json::kNull) : json::string(pair.substr(equals + 1));
  }
  return json::object({last.begin(), last.end()});
}

std::string parse_url(Text url, bool permissive) {
  static const RE2 kParts(
      R"((?s)([A-Za-z][A-Za-z0-9+.-]*):(?://([^/?#]*?)(?::(\d*))?(?:/([^?#]*))?|([^?#]*))(?:\?([^#]*))?(?:#(.*))?)");
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
  std::string opaque;
  std::string query;
  std::string fragment;
  if (!RE2::FullMatch(url, kParts, &scheme, &host, &port, &path, &opaque, &query, &fragment)) {
    return refusal("URL", "scheme not specified", permissive);
  }
  const bool has_path = !path.empty() || !opaque.empty() || url.find('/', scheme.size() + 3) < url.find_first_of("?#");
  return json::object({{"fragment", text_or_null(fragment)},
                       {"host", text_or_null(host)},
                       {"parameters", query_parameters(query)},
                       {"path", has_path ? json::string(path + opaque) : std::string(json::kNull)},
                       {"port", text_or_null(port)},
                       {"query", text_or_null(query)},
                       {"scheme", json::string(scheme)}});
}

/// Returns four bytes from `offset`, with the highest first; zero past the end.
std::string word_at(Text bytes, std::size_t offset) {
  Int128 word = 0;
  for (const char byte : bytes.substr(std::min(offset, bytes.size()), 4)) {
    word = (word * 256) + static_cast<unsigned char>(byte);
  }
  return json::number(word);
}

std::string with_host_bits(std::string bytes, std::size_t prefix, bool set) {
  for (std::size_t bit = prefix; bit < bytes.size() * 8; ++bit) {
    const unsigned mask = 0x80U >> (bit % 8);
    const auto byte = static_cast<unsigned char>(bytes[bit / 8]);
    bytes[bit / 8] = static_cast<char>(set ? byte | mask : byte & ~mask);
  }
  return bytes;
}

std::string parse_ip(Text address, Text type, bool permissive) {
  if (!same_ignoring_case(type, "INET") && !same_ignoring_case(type, "CIDR")) {
    throw Error(errc::kInvalidValue, fmt::format("Invalid address type '{}': it must be INET or CIDR", type));
  }
  static const RE2 kParts(R"(([0-9A-Fa-f:.]+)(?:/(\d{1,3}))?)");
  std::string host;
  std::string mask;
  const bool shaped = RE2::FullMatch(address, kParts, &host, &mask);
  const bool six = host.find(':') != std::string::npos;
  std::string bytes(six ? 16 : 4, '\0');
  const std::size_t prefix = mask.empty() ? 0 : std::stoul(mask);
  if (!shaped || inet_pton(six ? AF_INET6 : AF_INET, host.c_str(), bytes.data()) != 1 || prefix > bytes.size() * 8) {
    return refusal("IP", fmt::format("'{}' is not an address", address), permissive);
  }
  const std::string key = six ? "hex_ipv6" : "ipv4";
  const auto shown = [&](Text value) { return six ? json::string(hex_encode(value)) : word_at(value, 0); };
  json::Members members{
      {"family", json::number(six ? 6 : 4)},
      {"host", json::string(host)},
      {"ip_fields", json::array({word_at(bytes, 0), word_at(bytes, 4), word_at(bytes, 8), word_at(bytes, 12)})},
      {"ip_type", json::string(ascii_lower(type))},
      {key, shown(bytes)},
      {"netmask_prefix_length", mask.empty() ? std::string(json::kNull) : json::number(prefix)},
      {"snowflake$type", json::string("ip_address")}};
  if (!mask.empty()) {
    members.emplace_back(key + "_range_start", shown(with_host_bits(bytes, prefix, false)));
    members.emplace_back(key + "_range_end", shown(with_host_bits(bytes, prefix, true)));
  }
  return json::object(std::move(members));
}

}  // namespace

Kernels address_kernels() { return {kernel(Function::ParseUrl, parse_url), kernel(Function::ParseIp, parse_ip)}; }

}  // namespace firn::kernels
