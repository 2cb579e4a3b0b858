// The systems that a source reads and a sink writes.
#pragma once

#include <cstdint>
#include <string_view>

namespace firn::sql {

/// The enumerators are stored.
enum class ExternalSystem : std::uint8_t { Postgres, Kafka, Iceberg };

constexpr std::string_view keyword_of(ExternalSystem system) {
  if (system == ExternalSystem::Iceberg) return "ICEBERG";
  return system == ExternalSystem::Postgres ? "POSTGRES" : "KAFKA";
}

}  // namespace firn::sql
