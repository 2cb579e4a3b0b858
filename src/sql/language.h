// The languages in which a function or procedure can be written.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace firn::sql {

/// The enumerators are stored.
enum class Language : std::uint8_t { Sql, Python, JavaScript };

constexpr std::string_view keyword_of(Language language) {
  constexpr std::array<std::string_view, 3> kKeywords{"SQL", "PYTHON", "JAVASCRIPT"};
  return kKeywords.at(static_cast<std::size_t>(language));
}

}  // namespace firn::sql
