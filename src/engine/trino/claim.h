#pragma once

#include <mutex>
#include <optional>

#include "engine/trino/inventory.h"

namespace firn::engine::trino {

/// A claim keeps an outdated copy of a data directory from writing to the schema, where it would use stamps again and
/// drop tables that the other copy needs. The schema has one empty table whose name the directory knows, and each
/// process renames it before its first write. It is safe to call from any thread.
class Claim {
 public:
  static constexpr const char* kFirstName = "owner";
  static constexpr const char* kRecord = "trino_claim";

  Claim(Engine& local, Inventory& inventory, const Address& address)
      : local_(local), inventory_(inventory), address_(address) {}

  /// Returns the name that the table has, under the key "now", and any that a rename may have given it, under "next".
  static std::map<std::string, std::string> names_in(Engine& local);

  /// Throws unless this process has claimed the schema, or can claim it now.
  void require(const Watch& watch);

 private:
  Engine& local_;
  Inventory& inventory_;
  const Address& address_;
  std::mutex mutex_;
  bool is_held_ = false;
};

}  // namespace firn::engine::trino
