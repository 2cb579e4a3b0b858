#pragma once

#include "base/required.h"
#include "bind/environment.h"
#include "execution/statement_context.h"

// Descriptors, through which the DDL statements reach each kind of object.
namespace firn::objects {

class Clone;
struct DdlStyle;
struct DescribeRequest;
struct ShowRequest;

struct Privileges {
  /// The privileges that GRANT ALL gives, with commas between them. A container also has CREATE for each kind in it.
  std::string_view grantable;
  /// The first words of Snowflake's other privileges on the kind, with spaces between them. GRANT accepts and records
  /// these, so that scripts run.
  std::string_view tolerated;
};

/// All that the statements do for one kind of object. Each file in kinds/ defines one, and must give every member.
/// Where kinds behave alike they name a shared function, and each comment here names the usual one.
struct Descriptor {
  Required<Privileges> privileges;
  /// Whether the object acts with its owner's rights. If so, a role may give it only to a role that it may act for.
  Required<bool> runs_as_owner;
  /// Returns the object with this name, or throws. Most kinds use `find_object`.
  Required<const catalog::Object& (*)(const bind::Names&, const sql::Name&)> find;

  /// Checks what CREATE requires besides the privilege on the container. Most kinds use `takes_nothing_more`.
  Required<void (*)(const execution::StatementContext&, const bind::Names&, const sql::Create&)> authorize_create;
  /// Runs CREATE. Most kinds build on `new_object_for` and `add_object`.
  Required<execution::Result (*)(const execution::StatementContext&, const sql::Create&)> create;
  /// Checks that the roles may alter the object. Most kinds use `takes_ownership`.
  Required<void (*)(const execution::StatementContext&, const bind::Names&, const catalog::Object&, const sql::Alter&)>
      authorize_alter;
  /// Runs ALTER and COMMENT ON. Most kinds build on `alter_object`.
  Required<execution::Result (*)(const execution::StatementContext&, const sql::Alter&)> alter;
  /// Runs DROP. Most kinds use `drop_object`.
  Required<execution::Result (*)(const execution::StatementContext&, const sql::Drop&)> drop;

  /// The privilege on the source that CREATE ... CLONE requires. If it is null, that statement is refused for the kind.
  Required<const char*> privilege_to_clone;
  /// Whether a clone of the container includes the object, if the roles do not own it. The owner of the copy can read
  /// its definition. Most kinds use `may_copy_with_usage`.
  Required<bool (*)(const catalog::Access&, const catalog::AnyObject&)> may_copy;
  /// Completes a copy, which already has its own id, name and owner. Most kinds use `clone_unchanged`.
  Required<void (*)(Clone&, catalog::AnyObject& copy, const catalog::AnyObject& source)> clone;

  /// Returns the rows of SHOW, before LIKE and LIMIT narrow them.
  Required<bind::Table (*)(const ShowRequest&)> show;
  Required<bind::Table (*)(const DescribeRequest&)> describe;
  /// Returns the CREATE statement for GET_DDL, or an empty string if the roles may not see it. The function is null if
  /// GET_DDL does not support the kind.
  Required<std::string (*)(const DdlStyle&, const catalog::AnyObject&)> ddl_text;
};

#define FIRN_DECLARE_DESCRIPTOR(name, ...) extern const Descriptor k##name##Descriptor;
FIRN_OBJECT_KINDS(FIRN_DECLARE_DESCRIPTOR)
#undef FIRN_DECLARE_DESCRIPTOR

const Descriptor& descriptor_of(sql::ObjectKind kind);
/// The object must not be the account.
const Descriptor& descriptor_of(const catalog::AnyObject& object);

/// Throws if there is no such object, or the name means one of another kind.
const catalog::Object& object_of_kind(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind);
/// Whether the object that a statement with IF EXISTS names is missing, or its container is.
bool lacks_object(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind);

}  // namespace firn::objects
