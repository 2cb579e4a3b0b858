// Turns a webhook's settings, its secret and a message into an HTTP request. No error here quotes the secret.
#pragma once

#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "net/http_client.h"

namespace firn::tasks {

struct Message {
  /// This is `text/plain`, `text/html` or `application/json`.
  std::string content_type;
  std::string text;

  FIRN_STORED_MEMBERS(content_type, text)
};

struct WebhookRequest {
  net::Url url;
  /// The headers are whole lines.
  std::string headers, body;
};

/// Throws if the URL or a header is malformed, or if the secret could end up where it must not.
void check_webhook(const catalog::Webhook& webhook);
/// Fills in the placeholders, with each value escaped for its place. A placeholder within a value stays as it is.
WebhookRequest webhook_request(const catalog::Webhook& webhook, std::string_view secret, const Message& message);

}  // namespace firn::tasks
