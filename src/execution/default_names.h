// The names of the objects that a new data directory has.
#pragma once

namespace firn::execution {

inline constexpr const char* kDefaultDatabase = "FIRN";
inline constexpr const char* kDefaultSchema = "PUBLIC";
inline constexpr const char* kDefaultWarehouse = "COMPUTE_WH";
inline constexpr const char* kDefaultRole = "ACCOUNTADMIN";
inline constexpr const char* kDefaultUser = "FIRN";
/// The user that tasks run as. Its sessions cannot change their role.
inline constexpr const char* kTaskUser = "SYSTEM";

}  // namespace firn::execution
