#include "tasks/webhook.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/join.h"
#include "base/strings.h"
#include "base/words.h"
#include "types/json.h"

namespace firn::tasks {
namespace {

using catalog::Webhook;

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; });
}

std::string with_secret(std::string_view text, std::string_view secret) {
  return join_text(split_text(text, Webhook::kSecretMark), secret);
}

/// Replaces each character but ASCII's letters, its digits and those in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = is_ascii_letter(c) || is_ascii_digit(c) || kept.find(c) != std::string_view::npos;
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string markup_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped +=
        std::string_view("<>&'\"").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  return escaped;
}

/// Returns the Content-Type of the request: the one among the headers, else the one that the body suggests.
std::string content_type_of(const Webhook& webhook, const Message& message) {
  for (const auto& [name, value] : webhook.headers) {
    if (same_ignoring_case(name, "Content-Type")) return value;
  }
  if (webhook.body_template.empty()) return message.content_type + "; charset=utf-8";
  return trimmed(webhook.body_template).find_first_of("{[") == 0 ? "application/json" : "text/plain; charset=utf-8";
}

/// `is_quoted` says that the value's place is within a JSON string.
std::string escaped_for(std::string_view body_type, const Message& value, bool is_quoted) {
  if (mentions(body_type, "json")) {
    if (!is_quoted && value.content_type == "application/json") return value.text;
    const std::string quoted = json::string(utf8::encode(utf8::decode(value.text)));
    return is_quoted ? quoted.substr(1, quoted.size() - 2) : quoted;
  }
  if (mentions(body_type, "urlencoded")) return percent_encoded(value.text, "-._~");
  const bool is_markup = mentions(body_type, "xml") || mentions(body_type, "html");
  return is_markup && !body_type.starts_with(value.content_type) ? markup_escaped(value.text) : value.text;
}

std::string body_of(const Webhook& webhook, std::string_view secret, const Message& message) {
  const std::string type = ascii_lower(content_type_of(webhook, message));
  std::string body;
  bool is_quoted = false;
  for (std::string_view rest = webhook.body_template.empty() ? Webhook::kMessageMark
                                                             : std::string_view(webhook.body_template);
       !rest.empty();) {
    if (rest.starts_with(Webhook::kMessageMark)) {
      body += escaped_for(type, message, is_quoted);
      rest.remove_prefix(Webhook::kMessageMark.size());
    } else if (rest.starts_with(Webhook::kSecretMark)) {
      body += escaped_for(type, {"text/plain", std::string(secret)}, is_quoted);
      rest.remove_prefix(Webhook::kSecretMark.size());
    } else {
      const std::string_view piece = rest.substr(0, rest.starts_with("\\\\") || rest.starts_with("\\\"") ? 2 : 1);
      is_quoted = is_quoted != (piece == "\"");
      body += piece;
      rest.remove_prefix(piece.size());
    }
  }
  return body;
}

}  // namespace

void check_webhook(const Webhook& webhook) {
  static const RE2 kHeaderName(R"([\w!#$%&'*+.^`|~-]+)");
  static const RE2 kLoopback(R"(localhost|::1|127(\.\d+){3})");
  const auto refuse = [](std::string_view reason) { return compilation_error(errc::kInvalidValue, reason); };
  const std::optional<net::Url> url = net::Url::parse(webhook.url);
  if (!url) throw refuse("WEBHOOK_URL must be an http or https URL, without a user or a space.");
  if (mentions(url->authority, Webhook::kSecretMark)) throw refuse("The host of WEBHOOK_URL cannot be the secret.");
  bool uses_secret = mentions(webhook.url + ' ' + webhook.body_template, Webhook::kSecretMark);
  for (const auto& [name, value] : webhook.headers) {
    if (!RE2::FullMatch(name, kHeaderName) || has_control_character(value))
      throw refuse("A header in WEBHOOK_HEADERS needs a name without spaces or colons, and a value on one line.");
    if (is_one_of(ascii_lower(name), "content-length transfer-encoding"))
      throw refuse(fmt::format("WEBHOOK_HEADERS cannot set {}.", name));
    uses_secret = uses_secret || mentions(value, Webhook::kSecretMark);
  }
  if (uses_secret && webhook.secret_name.empty())
    throw refuse(fmt::format("{} needs WEBHOOK_SECRET to name a secret.", Webhook::kSecretMark));
  if (uses_secret && !url->secure && !RE2::FullMatch(url->host, kLoopback))
    throw refuse("A secret is sent to another machine only over https.");
}

WebhookRequest webhook_request(const Webhook& webhook, std::string_view secret, const Message& message) {
  // A secret may be several parts of a path and a query, as those of Slack and Teams are.
  const std::string url = with_secret(webhook.url, percent_encoded(secret, "-._~/?&=%+:@,"));
  WebhookRequest request{net::Url::parse(url).value(), "Content-Type: " + content_type_of(webhook, message) + "\r\n",
                         body_of(webhook, secret, message)};
  for (const auto& [name, value] : webhook.headers) {
    const std::string line = fmt::format("{}: {}", name, with_secret(value, secret));
    if (has_control_character(line))
      throw Error(errc::kInvalidValue, "The secret has a line break, and so cannot be in a header.");
    if (!same_ignoring_case(name, "Content-Type")) request.headers += line + "\r\n";
  }
  return request;
}

}  // namespace firn::tasks
