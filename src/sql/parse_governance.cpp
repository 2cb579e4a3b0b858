// Parses policies and tags, and the clauses that attach them to objects.

#include "sql/grammar.h"
#include "types/json.h"

namespace firn::sql::grammar {
namespace {

Attachment tag_value(Cursor& in) {
  Attachment tag{.kind = ObjectKind::Tag, .name = in.name()};
  in.expect("=");
  tag.value = in.string();
  return tag;
}

/// Reads what follows MASKING POLICY.
Attachment masking_policy(Cursor& in) {
  Attachment policy{.kind = ObjectKind::MaskingPolicy, .name = in.name()};
  if (in.accept("USING")) policy.arguments = in.identifier_list();
  policy.force = in.accept("FORCE");
  return policy;
}

/// Reads what follows ROW ACCESS POLICY.
Attachment row_access_policy(Cursor& in) {
  Attachment policy{.kind = ObjectKind::RowAccessPolicy, .name = in.name()};
  in.expect("ON");
  policy.arguments = in.identifier_list();
  return policy;
}

bool at_setting(const Cursor& in, std::size_t ahead) {
  return in.at_any("SET UNSET", ahead) &&
         ((in.at("TAG", ahead + 1) && !in.at("=", ahead + 2)) || in.at("MASKING POLICY", ahead + 1));
}

/// Returns the number of tokens before SET or UNSET in `[COLUMN] name SET TAG ...`, or zero if that is not there.
std::size_t column_setting_at(const Cursor& in, std::size_t ahead) {
  const std::size_t length = in.at("COLUMN", ahead) ? 2 : 1;
  return at_setting(in, ahead + length) ? length : 0;
}

/// Reads SET or UNSET of tags or of a masking policy, and returns whether another column's follows.
bool setting(Cursor& in, const std::optional<Identifier>& column, Attachments& attachments) {
  const bool removes = in.next().value == "UNSET";
  const bool of_tags = in.accept("TAG");
  for (;;) {
    if (of_tags) {
      attachments.push_back(removes ? Attachment{ObjectKind::Tag, true, in.name()} : tag_value(in));
    } else {
      in.expect("MASKING POLICY");
      // A column has one policy, so UNSET names none. A tag has one for each type.
      attachments.push_back(removes && column ? Attachment{ObjectKind::MaskingPolicy} : masking_policy(in));
      attachments.back().removes = removes;
    }
    attachments.back().column = column;
    if (!in.accept(",")) return false;
    if (column && column_setting_at(in, 0) > 0) return true;
  }
}

bool row_access_changes(Cursor& in, Attachments& attachments) {
  if (!in.at_any("ADD DROP") || (!in.at("ROW ACCESS", 1) && !in.at("ALL ROW ACCESS", 1))) return false;
  for (bool more = true; more; more = in.accept(",")) {
    if (in.accept("DROP ALL ROW ACCESS POLICIES")) {
      attachments.push_back({ObjectKind::RowAccessPolicy, true});
    } else if (in.accept("DROP ROW ACCESS POLICY")) {
      attachments.push_back({ObjectKind::RowAccessPolicy, true, in.name()});
    } else {
      in.expect("ADD ROW ACCESS POLICY");
      attachments.push_back(row_access_policy(in));
    }
  }
  return true;
}

bool attachment_changes(Cursor& in, Attachments& attachments) {
  if (at_setting(in, 0)) {
    setting(in, std::nullopt, attachments);
    return true;
  }
  if (!in.at_any("ALTER MODIFY")) return row_access_changes(in, attachments);
  const bool is_enclosed = in.at("(", 1);
  if (column_setting_at(in, is_enclosed ? 2 : 1) == 0) return false;
  in.next();
  in.accept("(");
  for (bool more = true; more;) {
    in.accept("COLUMN");
    const Identifier column = in.identifier();
    more = setting(in, column, attachments);
  }
  if (is_enclosed) in.expect(")");
  return true;
}

std::string policy_body(Cursor& in) {
  in.expect("->");
  return std::string(expression_with_text(in)->text);
}

}  // namespace

void refuse_attachments(const Cursor& in) {
  const std::size_t ahead = in.at("WITH") ? 1 : 0;
  for (const std::string_view lacking : {"PROJECTION POLICY", "AGGREGATION POLICY", "JOIN POLICY",
                                         "STORAGE LIFECYCLE POLICY", "DATA METRIC FUNCTION", "CONTACT"}) {
    if (in.at(lacking, ahead)) throw unsupported(lacking, in.location());
  }
}

bool attachment(Cursor& in, Attachments& attachments) {
  refuse_attachments(in);
  const std::size_t ahead = in.at("WITH") ? 1 : 0;
  if (!in.at("TAG (", ahead) && !in.at("MASKING POLICY", ahead) && !in.at("ROW ACCESS POLICY", ahead)) return false;
  in.accept("WITH");
  if (in.accept("TAG")) {
    std::ranges::move(in.parenthesized_list(tag_value), std::back_inserter(attachments));
  } else if (in.accept("MASKING POLICY")) {
    attachments.push_back(masking_policy(in));
  } else {
    in.expect("ROW ACCESS POLICY");
    attachments.push_back(row_access_policy(in));
  }
  return true;
}

bool attachment_option(Cursor& in, Options& options) {
  Option option;
  if (!attachment(in, option.attachments)) return false;
  options.push_back(std::move(option));
  return true;
}

bool governance_action(Cursor& in, Alter& alter) {
  const Location location = in.location();
  if (attachment_changes(in, alter.attachments)) {
    alter.action = Alter::Action::Attach;
  } else if (is_policy(alter.kind) && in.accept("SET BODY")) {
    alter.options.push_back({"BODY", policy_body(in), false, location});
  } else if (alter.kind == ObjectKind::Tag && in.at_any("SET ADD DROP") && in.at("ALLOWED_VALUES", 1)) {
    const std::string verb = in.next().value;
    allowed_values(in, alter.options);
    if (verb != "SET") alter.options.back().name.insert(0, verb + ' ');
    create_options(in, alter.options);
  } else {
    return false;
  }
  return true;
}

PolicyDefinition policy_definition(Cursor& in) {
  in.expect("AS");
  PolicyDefinition policy{typed_names(in)};
  in.expect("RETURNS");
  policy.result = type(in);
  policy.body = policy_body(in);
  return policy;
}

void allowed_values(Cursor& in, Options& options) {
  const Location location = in.location();
  if (!in.accept("ALLOWED_VALUES")) return;
  in.accept("=");
  std::vector<std::string> values = in.at("(") ? in.parenthesized_list(&Cursor::string) : in.list(&Cursor::string);
  for (std::string& value : values) value = json::string(value);
  options.push_back({"ALLOWED_VALUES", json::array(values), false, location});
}

}  // namespace firn::sql::grammar
