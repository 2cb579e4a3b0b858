// Ownership of the handles of DuckDB's C API, and its failures.
#pragma once

#include <duckdb.h>

#include <stdexcept>
#include <string>

namespace firn::engine::duck {

/// Owns a handle that `Destroy` releases.
template <class Raw, void (*Destroy)(Raw*)>
class Handle {
 public:
  explicit Handle(Raw raw = {}) : raw_(raw) {}
  ~Handle() { Destroy(&raw_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] Raw get() const { return raw_; }
  Raw* address() { return &raw_; }

 private:
  Raw raw_;
};

/// A statement's failure in DuckDB's own words. It never leaves this folder.
struct Failure : std::runtime_error {
  Failure(duckdb_error_type error_type, const std::string& message) : std::runtime_error(message), type(error_type) {}
  [[nodiscard]] bool says(std::string_view words) const {
    return std::string_view(what()).find(words) != std::string_view::npos;
  }

  duckdb_error_type type;
};

}  // namespace firn::engine::duck
