#pragma once

#include <bit>
#include <optional>

#include "base/overloaded.h"
#include "base/stored_json.h"
#include "catalog/objects.h"
#include "engine/engine.h"
#include "plan/expr.h"

// The stored form of values and of the catalog's data, by the rules of base/stored_json.h.
/// A literal, as its type and value. A whole number is its two 64-bit halves, and a string its bytes.
template <>
struct nlohmann::adl_serializer<firn::plan::ExprRef> {
  static void to_json(json& out, const firn::plan::ExprRef& literal) {
    out["type"] = literal->type;
    std::visit(firn::Overloaded{[](std::monostate) {}, [&](bool value) { out["boolean"] = value; },
                                [&](double value) { out["float"] = std::bit_cast<std::uint64_t>(value); },
                                [&](const std::string& value) {
                                  out["bytes"] = std::vector<std::uint8_t>(value.begin(), value.end());
                                },
                                [&](firn::Int128 value) {
                                  out["high"] = static_cast<std::int64_t>(value >> 64);
                                  out["low"] = static_cast<std::uint64_t>(value);
                                }},
               std::get<firn::plan::Literal>(literal->node).value);
  }
  static void from_json(const json& in, firn::plan::ExprRef& literal) {
    firn::Value value;
    if (in.contains("boolean")) value = in["boolean"].get<bool>();
    if (in.contains("float")) value = std::bit_cast<double>(in["float"].get<std::uint64_t>());
    if (in.contains("high"))
      value = (firn::Int128{in["high"].get<std::int64_t>()} << 64) | in["low"].get<std::uint64_t>();
    if (in.contains("bytes")) {
      const auto bytes = in["bytes"].get<std::vector<std::uint8_t>>();
      value = std::string(bytes.begin(), bytes.end());
    }
    literal = firn::plan::literal(std::move(value), in["type"].get<firn::Type>());
  }
};

namespace firn::storage {

/// Decodes every record of a kind.
template <class T>
std::vector<T> load_all(engine::Engine& engine, std::string_view kind) {
  std::vector<T> all;
  for (const engine::Record& record : engine.records(kind)) {
    all.push_back(nlohmann::json::parse(record.body.value_or("")).get<T>());
  }
  return all;
}

}  // namespace firn::storage
