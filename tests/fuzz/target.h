// What the fuzz targets share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace firn::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Removes the first line from `text`, and returns it.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("It is not true that ") + claim);
}

/// Bad input may be refused. An internal error, or an exception of any other class, stops the fuzzer.
template <class Action>
void attempt(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == errc::kInternal) throw;
  }
}

}  // namespace firn::fuzz
