// The catalog's entries for masking policies and row access policies.
#pragma once

#include "catalog/field.h"
#include "catalog/object.h"
#include "sql/object_kind.h"
#include "types/conventions.h"

namespace firn::catalog {

/// A policy's body is bound anew on each read, in the policy's schema and with its owner's privileges.
struct PolicyBody {
  std::vector<Field> parameters;
  Type result;
  std::string text;
  Conventions conventions;

  FIRN_STORED_MEMBERS(parameters, result, text, conventions)
};

template <sql::ObjectKind Kind>
struct Policy : Object {
  static constexpr sql::ObjectKind kKind = Kind;

  PolicyBody body;
  /// EXEMPT_OTHER_POLICIES is only shown, since any policy may read a column that another masks.
  bool exempts_others = false;

  FIRN_STORED_OBJECT(Kind == sql::ObjectKind::MaskingPolicy ? "masking_policy" : "row_access_policy", body,
                     exempts_others)
};
using MaskingPolicy = Policy<sql::ObjectKind::MaskingPolicy>;
using RowAccessPolicy = Policy<sql::ObjectKind::RowAccessPolicy>;

}  // namespace firn::catalog
