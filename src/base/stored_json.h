#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "base/clock.h"
#include "base/strings.h"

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
template <class T>
const std::vector<std::string>& stored_names() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names;
    for (const std::string_view name : split_text(T::kStoredMembers, ",")) names.emplace_back(trimmed(name));
    return names;
  }();
  return kNames;
}

template <class T>
void store_members(nlohmann::json& out, const T& value) {
  auto name = stored_names<T>().begin();
  value.visit_stored([&](const auto&... members) { ((out[*name++] = members), ...); });
}

template <class T>
void load_members(const nlohmann::json& in, T& value) {
  auto name = stored_names<T>().begin();
  const auto load = [&](auto& member) {
    if (const auto found = in.find(*name++); found != in.end()) found->get_to(member);
  };
  value.visit_stored([&](auto&... members) { (load(members), ...); });
}

inline std::string stored_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}
}  // namespace firn

/// Stores any struct that declares FIRN_STORED_MEMBERS.
template <class T>
  requires requires { T::kStoredMembers; }
struct nlohmann::adl_serializer<T, void> {
  static void to_json(nlohmann::json& out, const T& value) { firn::store_members(out, value); }
  static void from_json(const nlohmann::json& in, T& value) { firn::load_members(in, value); }
};
