#include "script/frame.h"

#include "script/statements.h"

namespace firn::script {

using namespace execution;

namespace {

/// A variable that takes its type from a value leaves room for later ones.
Type roomy(const Type& type) {
  if (type.kind == TypeKind::Number) return Type::number(kMaxPrecision, type.scale);
  if (type.kind == TypeKind::Varchar) return Type::varchar(std::max(type.length, kDefaultVarcharLength));
  return type.kind == TypeKind::Binary ? Type::binary(std::max(type.length, kDefaultBinaryLength)) : type;
}

}  // namespace

Frame::Frame(const sql::Script& script, const SessionState& state)
    : script_(script), state_(state), cells_(script.declarations.size()) {
  for (sql::Slot slot = 0; slot < cells_.size(); ++slot) reset(slot);
}

void Frame::reset(sql::Slot slot) { cells_[slot] = {{Value(), script_.declarations[slot].type}}; }

void Frame::set(sql::Slot slot, Variable value) {
  Variable& variable = cells_[slot].variable;
  if (variable.type.kind == TypeKind::Null) variable.type = roomy(value.type);
  variable.value = value.type == variable.type ? std::move(value.value)
                                               : converted(value, variable.type, state_.parameters.time_zone);
}

std::optional<Frame::Place> Frame::place_of(const std::vector<std::string>& name) const {
  using Kind = sql::Declaration::Kind;
  const std::optional<sql::Slot> slot = name.size() <= 2 ? script_.find(name.front(), scope_) : std::nullopt;
  if (!slot || script_.declarations[*slot].kind != (name.size() == 1 ? Kind::Value : Kind::Record)) return std::nullopt;
  return Place{*slot, name.size() == 1 ? std::nullopt : std::optional(name.back())};
}

const Variable* Frame::at(const Place& place) const {
  const Cell& cell = cells_[place.slot];
  if (!place.field) return &cell.variable;
  for (std::size_t i = 0; i < cell.fields.size(); ++i) {
    if (cell.rows->columns[i].name == *place.field) return &cell.fields[i];
  }
  return nullptr;
}

const Variable* Frame::find(const std::vector<std::string>& name) const {
  const std::optional<Place> place = place_of(name);
  return place ? at(*place) : nullptr;
}

void Frame::assign(const std::string& name, const Variable& value) { set(place_of({name}).value().slot, value); }

}  // namespace firn::script
