#pragma once

// The catalog's entry for a storage or notification integration.

#include <string_view>

#include "catalog/object.h"

namespace firn::catalog {

struct Webhook {
  /// These stand for the secret's value and for the message, until a notification is sent.
  static constexpr std::string_view kSecretMark = "SNOWFLAKE_WEBHOOK_SECRET";
  static constexpr std::string_view kMessageMark = "SNOWFLAKE_WEBHOOK_MESSAGE";

  std::string url, body_template;
  std::map<std::string, std::string> headers;
  /// The secret is known by its schema and name, to follow CREATE OR REPLACE. An empty name means none.
  ObjectId secret_schema{};
  std::string secret_name;

  FIRN_STORED_MEMBERS(url, body_template, headers, secret_schema, secret_name)
};

struct Integration : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Integration;

  bool enabled = true;
  /// The URL prefixes that its stages may and may not use.
  std::vector<std::string> allowed, blocked;
  /// The allowed locations that an ACCOUNTADMIN listed. Only these let Firn contact a host.
  std::vector<std::string> approved;
  /// Other properties, such as STORAGE_PROVIDER, by name.
  std::map<std::string, std::string> properties;
  /// WEBHOOK, EMAIL or QUEUE. It is empty for a storage integration.
  std::string notification_type;
  Webhook webhook;

  [[nodiscard]] bool notifies() const { return !notification_type.empty(); }
  [[nodiscard]] bool is_webhook() const { return notification_type == "WEBHOOK"; }

  FIRN_STORED_OBJECT("integration", enabled, allowed, blocked, approved, properties, notification_type, webhook)
};

}  // namespace firn::catalog
