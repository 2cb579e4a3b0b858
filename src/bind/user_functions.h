#pragma once

// Checks and describes user-defined functions, and chooses among overloads.

#include "bind/environment.h"
#include "bind/names.h"
#include "workers/code.h"

namespace firn::bind {

/// An overload with an argument for each parameter; null where its default applies.
struct OverloadMatch {
  const catalog::Overload* overload = nullptr;
  plan::Exprs args;
  int cost = 0;
};

/// Returns the overload that needs the least conversion; of several, the oldest. Throws if none takes the arguments.
OverloadMatch best_overload(const std::string& name, const std::vector<catalog::Overload>& overloads,
                            const sql::Call& call, const plan::Exprs& args);
/// Returns what a worker needs to run an overload in Python or JavaScript.
workers::Code code_of(const std::string& name, const catalog::Overload& overload, workers::Code::Kind kind,
                      std::string time_zone);

/// Throws unless the body and the defaults of a new overload are valid. Neither it nor `function` need be in the
/// catalog.
void check_overload(const Names& names, Environment& environment, const catalog::Function& function,
                    const catalog::Overload& overload);

/// Returns a signature such as `F(NUMBER, DEFAULT VARCHAR)`.
std::string signature_text(std::string_view name, const catalog::Overload& overload);

}  // namespace firn::bind
