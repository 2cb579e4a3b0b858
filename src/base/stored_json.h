#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "base/clock.h"
#include "types/type.h"

// The stored form of plain data, for the files that encode records and no others: this header is slow to compile.
// Member names and enumerators' numbers are part of the format. A missing member reads as its default, so members may
// be added; enumerators may be added only at the end.
namespace nlohmann {

template <>
struct adl_serializer<firn::Duration> {
  static void to_json(json& out, firn::Duration value) { out = value.count(); }
  static void from_json(const json& in, firn::Duration& value) { value = firn::Duration(in.get<std::int64_t>()); }
};

template <>
struct adl_serializer<firn::Instant> {
  static void to_json(json& out, firn::Instant value) { out = value.time_since_epoch(); }
  static void from_json(const json& in, firn::Instant& value) { value = firn::Instant(in.get<firn::Duration>()); }
};

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

}  // namespace nlohmann

#define FIRN_STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace firn {
FIRN_STORED(Type, kind, precision, scale, length)

inline std::string stored_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}
}  // namespace firn
