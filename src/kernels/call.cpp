#include "kernels/call.h"

#include <fmt/core.h>

#include <deque>
#include <string>
#include <vector>

#include "kernels/kernel.h"
#include "types/time_zone.h"

namespace firn::kernels {
namespace {

using plan::Function;

/// Returns the bytes in each integer that a kernel writes for this type, or zero if it writes none.
int written_size(const Type& type) {
  if (type.kind == TypeKind::Date) return 4;
  if (type.counts_nanoseconds()) return type.scale <= kMicrosecondScale ? 8 : 16;
  return type.kind == TypeKind::Number || type.kind == TypeKind::TimestampTz ? 16 : 0;
}

/// Takes a kernel's result in the forms that ColumnWriter writes, and turns it into those of a ColumnVector.
class ResultWriter final : public ColumnWriter {
 public:
  /// `room` has a zero for each row.
  ResultWriter(WideWords& room, const Type& type, StringArena& arena)
      : ColumnWriter(room.data(), written_size(type)), room_(room), type_(type), arena_(arena) {}

  void set_null(std::size_t row) override {
    nulls_.resize(room_.size(), 0);
    nulls_[row] = 1;
  }
  void set_text(std::size_t row, std::string_view text) override { put(row, arena_.keep(StringRef::of(text))); }

  ColumnVector finish() {
    ColumnVector column{.nulls = std::move(nulls_)};
    if (holds_text(type_)) {
      column.values = converted<StringRef, Strings>();
    } else if (integer_size() == 16) {
      column.values = std::move(room_);
    } else if (integer_size() == 8) {
      WideWords times = converted<Micros, WideWords>();
      for (Int128& count : times) count *= kNanosPerMicro;
      column.values = std::move(times);
    } else if (integer_size() == 4) {
      column.values = converted<std::int32_t, Words>();
    } else {
      column.values = type_.kind == TypeKind::Float ? converted<std::int64_t, Words>() : converted<bool, Words>();
    }
    column.clear_nulls();
    column.narrow_if_possible();
    return column;
  }

 private:
  template <class Written, class Values>
  [[nodiscard]] Values converted() const {
    Values values(room_.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      Written value;
      std::memcpy(&value, reinterpret_cast<const char*>(room_.data()) + (row * sizeof value), sizeof value);
      values[row] = value;
    }
    return values;
  }

  WideWords& room_;
  Type type_;
  StringArena& arena_;
  Buffer<std::uint8_t> nulls_;
};

const Kernel* kernel_for(Function function, const Type& result) {
  const auto named = [](std::string_view name) { return &all_kernels().find(name)->second; };
  const bool is_float = result.kind == TypeKind::Float;
  switch (function) {
    case Function::Cast:
    case Function::TryCast:
      return named(cast_function(result));
    case Function::ReadField:
      return named(read_field_function(result));
    case Function::ParseTime:
      return named(parse_time_function(result));
    case Function::Multiply:
      return is_float ? nullptr : find_kernel(function);
    case Function::Divide:
      return is_float ? named(kFloatDivideFunction) : find_kernel(function);
    case Function::Modulo:
      return is_float ? named(kFloatModuloFunction) : find_kernel(function);
    default:
      return find_kernel(function);
  }
}

/// The arguments that a kernel takes: those of the plan, with the constants that its header adds.
class KernelArguments {
 public:
  KernelArguments(Function function, const Kernel& kernel, std::span<const Argument> given, const Type& result,
                  std::size_t rows)
      : rows_(rows) {
    for (const Argument& argument : given) views_.emplace_back(*argument.values, argument.type);
    if (function == Function::Cast || function == Function::TryCast) {
      if (given.size() < 2) views_.push_back(constant(std::string(kUtc), Type::varchar()));
      if (given.size() < 3) views_.push_back(constant(std::string(), Type::varchar()));
      views_.insert(views_.begin() + 1, number(conversion_code(given[0].type, result, function == Function::TryCast)));
    } else if (function == Function::ParseTime) {
      views_[3] = number(conversion_code(Type::varchar(), result, views_[3].boolean(0)));
      if (given.size() < 5)
        views_.insert(views_.end(), {number(kDefaultCenturyStart), constant(false, Type::boolean())});
    } else if (function == Function::ReadField) {
      views_.push_back(number(conversion_code(Type::varchar(), result, false)));
    } else if (kernel.result == Kernel::Result::Digits) {
      views_.push_back(number(result.scale));
    }
  }

  [[nodiscard]] Arguments views() const { return views_; }

 private:
  /// A string must be short enough to lie in its StringRef.
  ColumnView constant(const Value& value, const Type& type) {
    return {constants_.emplace_back(ColumnVector::filled(value, type, rows_)), type};
  }
  ColumnView number(std::int64_t value) { return constant(Int128{value}, Type::number()); }

  std::size_t rows_;
  std::deque<ColumnVector> constants_;
  std::vector<ColumnView> views_;
};

ColumnVector run(const Kernel& kernel, Arguments arguments, const Type& result, std::size_t rows, StringArena& arena) {
  WideWords room(rows, 0);
  ResultWriter writer(room, result, arena);
  kernel.run(arguments, writer, rows);
  return writer.finish();
}

}  // namespace

bool can_call(Function function, const Type& result) { return kernel_for(function, result) != nullptr; }

ColumnVector call(Function function, std::span<const Argument> arguments, const Type& result, std::size_t rows,
                  StringArena& arena) {
  const Kernel* kernel = kernel_for(function, result);
  if (kernel == nullptr) throw internal_error(fmt::format("There is no kernel for {}.", plan::name_of(function)));
  if (rows == 0) return ColumnVector::filled({}, result, 0);
  const KernelArguments all(function, *kernel, arguments, result, rows);
  ColumnVector column = run(*kernel, all.views(), result, rows, arena);
  if (function != Function::AddTime || result.kind != TypeKind::Time) return column;
  // A TIME wraps around at midnight.
  const ColumnView sums(column, result);
  return run(all_kernels().find(kTimeOfDayFunction)->second, {&sums, 1}, result, rows, arena);
}

}  // namespace firn::kernels
