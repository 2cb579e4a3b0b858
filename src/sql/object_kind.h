#pragma once

// The kinds of object that SQL can name.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/strings.h"

namespace firn::sql {

/// Lists every kind of object as KIND(name, keyword, level, modifiers). The modifiers are those that CREATE accepts.
/// A line here gives a kind its enumerator and the common grammar of CREATE, ALTER, DROP, SHOW, DESCRIBE and GRANT.
/// The program then does not link until objects/kinds/ has the kind's descriptor.
#define FIRN_OBJECT_KINDS(KIND)                                    \
  KIND(Database, "DATABASE", Account, "TRANSIENT")                 \
  KIND(Schema, "SCHEMA", Database, "TRANSIENT")                    \
  KIND(Warehouse, "WAREHOUSE", Account, "")                        \
  KIND(Table, "TABLE", Schema, "TEMPORARY TRANSIENT")              \
  KIND(View, "VIEW", Schema, "TEMPORARY SECURE")                   \
  KIND(DynamicTable, "DYNAMIC TABLE", Schema, "TRANSIENT")         \
  KIND(Stream, "STREAM", Schema, "TEMPORARY TRANSIENT")            \
  KIND(Task, "TASK", Schema, "TRANSIENT")                          \
  KIND(Stage, "STAGE", Schema, "TEMPORARY")                        \
  KIND(FileFormat, "FILE FORMAT", Schema, "TEMPORARY")             \
  KIND(Sequence, "SEQUENCE", Schema, "TRANSIENT")                  \
  KIND(Function, "FUNCTION", Schema, "TEMPORARY TRANSIENT SECURE") \
  KIND(Role, "ROLE", Account, "TRANSIENT")                         \
  KIND(User, "USER", Account, "TRANSIENT")                         \
  KIND(Integration, "INTEGRATION", Account, "TRANSIENT")           \
  KIND(Procedure, "PROCEDURE", Schema, "TEMPORARY SECURE")         \
  KIND(MaskingPolicy, "MASKING POLICY", Schema, "")                \
  KIND(RowAccessPolicy, "ROW ACCESS POLICY", Schema, "")           \
  KIND(Tag, "TAG", Schema, "")                                     \
  KIND(DatabaseRole, "DATABASE ROLE", Database, "")                \
  KIND(Secret, "SECRET", Schema, "")                               \
  KIND(ResourceMonitor, "RESOURCE MONITOR", Account, "")           \
  KIND(MaterializedView, "MATERIALIZED VIEW", Schema, "SECURE")    \
  KIND(Pipe, "PIPE", Schema, "")                                   \
  KIND(Alert, "ALERT", Schema, "")                                 \
  KIND(Source, "SOURCE", Schema, "")                               \
  KIND(Sink, "SINK", Schema, "")

enum class ObjectKind : std::uint8_t {
#define FIRN_ENUMERATOR(name, ...) name,
  FIRN_OBJECT_KINDS(FIRN_ENUMERATOR)
#undef FIRN_ENUMERATOR
};

/// The kind of container that holds an object directly.
enum class ObjectLevel : std::uint8_t { Account, Database, Schema };

struct KindSyntax {
  ObjectKind kind;
  std::string_view keyword;
  ObjectLevel level;
  std::string_view modifiers;
};

inline constexpr std::array kObjectKinds{
#define FIRN_SYNTAX(name, keyword, level, modifiers) \
  KindSyntax{ObjectKind::name, keyword, ObjectLevel::level, modifiers},
    FIRN_OBJECT_KINDS(FIRN_SYNTAX)
#undef FIRN_SYNTAX
};

constexpr const KindSyntax& syntax_of(ObjectKind kind) { return kObjectKinds.at(static_cast<std::size_t>(kind)); }
/// Returns the kind as SQL spells it, such as `DYNAMIC TABLE`.
constexpr std::string_view keyword_of(ObjectKind kind) { return syntax_of(kind).keyword; }
constexpr ObjectLevel level_of(ObjectKind kind) { return syntax_of(kind).level; }
constexpr bool is_container(ObjectKind kind) { return kind == ObjectKind::Database || kind == ObjectKind::Schema; }

constexpr bool is_routine(ObjectKind kind) { return kind == ObjectKind::Function || kind == ObjectKind::Procedure; }
constexpr bool is_policy(ObjectKind kind) {
  return kind == ObjectKind::MaskingPolicy || kind == ObjectKind::RowAccessPolicy;
}
constexpr bool is_view(ObjectKind kind) { return kind == ObjectKind::View || kind == ObjectKind::MaterializedView; }
constexpr bool is_relation(ObjectKind kind) {
  return kind == ObjectKind::Table || is_view(kind) || kind == ObjectKind::DynamicTable || kind == ObjectKind::Stream;
}

/// Returns the kind as it begins a message, such as `Dynamic table`.
inline std::string noun_of(ObjectKind kind) {
  return keyword_of(kind).front() + ascii_lower(keyword_of(kind).substr(1));
}

}  // namespace firn::sql
