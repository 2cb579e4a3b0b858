#pragma once

#include "bind/names.h"
#include "sql/statement.h"

// What a column needs of sequences.
namespace firn::objects {

/// From START, INCREMENT and ORDER. Throws if one is out of range.
catalog::Numbering numbering_of(const sql::Options& options);
/// `IDENTITY START 1 INCREMENT 1 NOORDER`, or the DEFAULT; empty if the field has neither.
std::string default_text(const catalog::Field& field);

/// Applies START, INCREMENT or ORDER, and returns whether the option was one of them.
bool apply_numbering(catalog::Numbering& numbering, const sql::Option& option);

}  // namespace firn::objects
