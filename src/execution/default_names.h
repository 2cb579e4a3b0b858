// The names of the objects that a new data directory has.
#pragma once

namespace firn::execution {

inline constexpr const char* kDefaultDatabase = "FIRN";
inline constexpr const char* kDefaultSchema = "PUBLIC";
inline constexpr const char* kDefaultWarehouse = "COMPUTE_WH";
inline constexpr const char* kDefaultRole = "ACCOUNTADMIN";
inline constexpr const char* kDefaultUser = "FIRN";
/// Whom tasks run as. It keeps the role that it starts with.
inline constexpr const char* kTaskUser = "SYSTEM";

}  // namespace firn::execution
