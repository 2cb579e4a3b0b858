// The ways in which listings write a flag.
#pragma once

namespace firn::execution {

constexpr const char* y_n(bool value) { return value ? "Y" : "N"; }
constexpr const char* yes_no(bool value) { return value ? "YES" : "NO"; }
constexpr const char* true_false(bool value) { return value ? "true" : "false"; }

}  // namespace firn::execution
