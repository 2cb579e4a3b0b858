// Every kind of object that the catalog can hold, as plain data.
#pragma once

#include <variant>

#include "catalog/kinds/account.h"
#include "catalog/kinds/alert.h"
#include "catalog/kinds/connector.h"
#include "catalog/kinds/database.h"
#include "catalog/kinds/file_format.h"
#include "catalog/kinds/integration.h"
#include "catalog/kinds/pipe.h"
#include "catalog/kinds/policy.h"
#include "catalog/kinds/relation.h"
#include "catalog/kinds/resource_monitor.h"
#include "catalog/kinds/role.h"
#include "catalog/kinds/routine.h"
#include "catalog/kinds/schema.h"
#include "catalog/kinds/secret.h"
#include "catalog/kinds/sequence.h"
#include "catalog/kinds/stage.h"
#include "catalog/kinds/tag.h"
#include "catalog/kinds/task.h"
#include "catalog/kinds/user.h"
#include "catalog/kinds/warehouse.h"

namespace firn::catalog {

/// Containers come before their contents, since objects are loaded and restored in this order.
using AnyObject = std::variant<Database, Schema, Warehouse, Relation, Task, Stage, FileFormat, Sequence, Function,
                               Account, Role, User, Integration, Procedure, MaskingPolicy, RowAccessPolicy, Tag,
                               DatabaseRole, Secret, ResourceMonitor, Pipe, Alert, Source, Sink>;

const Object& base_of(const AnyObject& object);

Object& base_of(AnyObject& object);

/// Returns nothing for the account, which no statement creates or drops.
std::optional<sql::ObjectKind> kind_of(const AnyObject& object);
sql::ObjectKind kind_of(const Relation& relation);
/// Returns the object's kind as GRANT spells it, such as `DYNAMIC TABLE` or `ACCOUNT`.
std::string_view keyword_of(const AnyObject& object);
/// Returns the kind as listings and messages spell it, such as `DYNAMIC_TABLE`.
std::string_view name_of(RelationKind kind);
/// Does the same, and tells a MATERIALIZED_VIEW from a VIEW.
std::string_view kind_name_of(const Relation& relation);
std::string_view name_of(RefreshMode mode);

}  // namespace firn::catalog
