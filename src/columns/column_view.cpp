#include "columns/column_view.h"

#include "base/error.h"
#include "base/overloaded.h"

namespace firn {

ColumnView::ColumnView(const ColumnVector& vector, const Type& type)
    : layout_{.data = std::visit([](const auto& all) -> const void* { return all.data(); }, vector.values),
              .nulls = vector.nulls.empty() ? nullptr : vector.nulls.data()} {
  if (type.kind == TypeKind::Null) {
    layout_.form = Form::Null;
  } else if (type.kind == TypeKind::Boolean) {
    layout_.form = Form::WordBoolean;
  } else if (type.kind == TypeKind::Float) {
    layout_.form = Form::Float;
  } else if (holds_text(type)) {
    layout_.form = Form::Text;
  } else {
    layout_.form = type.kind == TypeKind::Date ? Form::Date : Form::Integer;
    layout_.integer_size = vector.is_wide() ? 16 : 8;
    if (type.kind == TypeKind::Number) layout_.scale = type.scale;
    if (type.counts_nanoseconds()) layout_.scale = kFineTimeScale;
  }
}

void ColumnView::read(std::size_t row, const Type& type, Value& value) const {
  if (is_null(row)) {
    value = std::monostate{};
  } else if (is_integer()) {
    value = type.counts_nanoseconds() ? nanoseconds(row) : integer(row);
  } else if (layout_.form == Form::Float) {
    value = floating(row);
  } else if (layout_.form == Form::ByteBoolean || layout_.form == Form::WordBoolean) {
    value = boolean(row);
  } else if (!is_text()) {
    throw internal_error("The engine gave a value of an unexpected type.");
  } else if (auto* held = std::get_if<std::string>(&value)) {
    held->assign(text(row));
  } else {
    value.emplace<std::string>(text(row));
  }
}

void ColumnWriter::set(std::size_t row, const Type& type, const Value& value) {
  if (type.counts_nanoseconds() && !firn::is_null(value)) return set_time(row, FineTime::of(std::get<Int128>(value)));
  std::visit(
      Overloaded{[&](std::monostate) { set_null(row); }, [&](bool truth) { set_boolean(row, truth); },
                 [&](Int128 count) { set_integer(row, count); }, [&](double number) { set_floating(row, number); },
                 [&](const std::string& text) { set_text(row, text); }},
      value);
}

}  // namespace firn
