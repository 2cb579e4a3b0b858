#pragma once

#include "bind/names.h"
#include "sql/statement.h"

// The START, INCREMENT and ORDER options that sequences and identity columns share.
namespace firn::objects {

/// Reads START, INCREMENT and ORDER. Throws if one is out of range.
catalog::Numbering numbering_of(const sql::Options& options);
/// Returns text such as `IDENTITY START 1 INCREMENT 1 NOORDER`, or the DEFAULT. It is empty if the field has neither.
std::string default_text(const catalog::Field& field);

/// Applies START, INCREMENT or ORDER, and returns whether the option was one of them.
bool apply_numbering(catalog::Numbering& numbering, const sql::Option& option);

}  // namespace firn::objects
