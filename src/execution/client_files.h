#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace firn::execution {

/// The files on the client's side of PUT and GET. Paths are as the statement gives them, without `file://`.
/// Each function throws an Error that names the cause.
class ClientFiles {
 public:
  virtual ~ClientFiles() = default;

  /// Returns the files that match a path with wildcards, sorted.
  virtual std::vector<std::string> find(const std::string& pattern) = 0;
  virtual std::int64_t size(const std::string& path) = 0;
  virtual std::unique_ptr<std::istream> open(const std::string& path) = 0;
  /// Replaces any file of that name. `name` has no slash.
  virtual void save(const std::string& folder, const std::string& name, std::istream& content) = 0;
};

}  // namespace firn::execution
