#include "catalog/objects.h"

#include "base/overloaded.h"

namespace firn::catalog {

const Object& base_of(const AnyObject& object) {
  return *std::visit([](const auto& each) -> const Object* { return &each; }, object);
}

Object& base_of(AnyObject& object) {
  return std::visit([](Object& base) -> Object& { return base; }, object);
}

std::optional<sql::ObjectKind> kind_of(const AnyObject& object) {
  using Kind = std::optional<sql::ObjectKind>;
  return std::visit(Overloaded{[](const Account& /*account*/) -> Kind { return std::nullopt; },
                               [](const Relation& relation) -> Kind { return kind_of(relation); },
                               []<class Other>(const Other& /*other*/) -> Kind { return Other::kKind; }},
                    object);
}

sql::ObjectKind kind_of(const Relation& relation) {
  return std::visit(Overloaded{[](const Table& /*table*/) { return sql::ObjectKind::Table; },
                               [](const View& view) {
                                 return view.materialized ? sql::ObjectKind::MaterializedView : sql::ObjectKind::View;
                               },
                               [](const DynamicTable& /*table*/) { return sql::ObjectKind::DynamicTable; },
                               [](const Stream& /*stream*/) { return sql::ObjectKind::Stream; }},
                    relation.payload);
}

std::string_view keyword_of(const AnyObject& object) {
  const std::optional<sql::ObjectKind> kind = kind_of(object);
  return kind ? sql::keyword_of(*kind) : "ACCOUNT";
}

std::string_view name_of(RelationKind kind) {
  switch (kind) {
    case RelationKind::Table:
      return "TABLE";
    case RelationKind::View:
      return "VIEW";
    case RelationKind::Stream:
      return "STREAM";
    case RelationKind::DynamicTable:
      break;
  }
  return "DYNAMIC_TABLE";
}

std::string_view kind_name_of(const Relation& relation) {
  return relation.is_materialized() ? "MATERIALIZED_VIEW" : name_of(relation.kind());
}

std::string_view name_of(RefreshMode mode) {
  switch (mode) {
    case RefreshMode::Auto:
      return "AUTO";
    case RefreshMode::Incremental:
      return "INCREMENTAL";
    case RefreshMode::Adaptive:
      return "ADAPTIVE";
    case RefreshMode::CustomIncremental:
      return "CUSTOM_INCREMENTAL";
    case RefreshMode::Full:
      break;
  }
  return "FULL";
}

}  // namespace firn::catalog
