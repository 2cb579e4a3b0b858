#pragma once

#include <optional>
#include <string>
#include <vector>

namespace firn::log {

/// A piece of metadata. A later record with the same kind and key replaces it; one without a body removes it.
struct Record {
  std::string kind;
  std::string key;
  std::optional<std::string> body;
};
using Records = std::vector<Record>;

/// Returns the records in their stored form, and back.
std::string encode(const Records& records);
Records decode(std::string_view bytes);

}  // namespace firn::log
