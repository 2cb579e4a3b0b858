#pragma once

// Checks and describes user-defined SQL functions.

#include "bind/environment.h"
#include "bind/names.h"

namespace firn::bind {

/// Throws unless the body and the defaults of a new overload are valid. Neither it nor `function` need be in the
/// catalog.
void check_overload(const Names& names, Environment& environment, const catalog::Function& function,
                    const catalog::Overload& overload);

/// Returns a type as a signature shows it, such as `NUMBER` or `VARCHAR`.
std::string signature_name(const Type& type);
/// Returns a signature such as `F(NUMBER, DEFAULT VARCHAR)`.
std::string signature_text(std::string_view name, const catalog::Overload& overload);

}  // namespace firn::bind
