#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "columns/column_view.h"
#include "plan/function.h"
#include "types/convert.h"
#include "types/decimal.h"

// A kernel computes one scalar function for a batch of rows. Most are written as a plain C++ function of one row, which
// `kernel` turns into a loop. A NULL argument gives NULL unless the parameter is a std::optional.
//
// To add one, write it in the file of its family and list it at that file's end. DuckDB then has it registered, and
// kernels/call.h can call it.
namespace firn::kernels {

struct Bytes {
  std::string bytes;
};
/// A NUMBER result. A kernel that returns one takes the scale to use as its last parameter.
struct Digits {
  Int128 digits = 0;
};

using Arguments = std::span<const ColumnView>;

struct Kernel {
  enum class Result : std::uint8_t { Boolean, Integer, Float, Text, Bytes, Date, Time, Wide, Digits };
  static constexpr std::size_t kVariadic = std::numeric_limits<std::size_t>::max();

  std::string name;
  Result result = Result::Text;
  /// DuckDB's printer may pass one argument more: the user's expression, to quote in an error.
  std::size_t arity = kVariadic;
  /// Takes the arguments, the column to write, and the number of rows.
  std::function<void(Arguments, ColumnWriter&, std::size_t)> run;
  bool is_volatile = false;
  /// If set, a Time result has nanoseconds only if this argument has.
  std::optional<std::size_t> time_argument;
};
using Kernels = std::vector<Kernel>;

/// Returns every kernel, by name.
const std::map<std::string, Kernel, std::less<>>& all_kernels();
std::string kernel_name(plan::Function function);
/// Returns null if no kernel has the function's own name.
const Kernel* find_kernel(plan::Function function);

/// Names the kernel for a cast. It takes the value, `conversion_code`, a time zone and a prefix for errors.
std::string cast_function(const Type& to);
std::int64_t conversion_code(const Type& from, const Type& to, bool lenient);
/// ParseTime reads YY as a year from this one on, unless the plan gives another.
inline constexpr int kDefaultCenturyStart = 1970;
/// Names the kernel for ParseTime. It takes all six of that function's arguments, with `conversion_code` as the fourth.
std::string parse_time_function(const Type& to);
/// Names the kernel for ReadField. It takes that function's arguments, then `conversion_code`.
std::string read_field_function(const Type& to);

inline constexpr std::string_view kSortKeyFunction = "firn_sort_key";
inline constexpr std::string_view kFloatDivideFunction = "firn_divide_float";
inline constexpr std::string_view kFloatModuloFunction = "firn_modulo_float";
inline constexpr std::string_view kTimeOfDayFunction = "firn_time_of_day";

Kernels conversion_kernels();
Kernels number_kernels();
Kernels bit_kernels();
Kernels hash_kernels();
Kernels text_kernels();
Kernels encoding_kernels();
Kernels regexp_kernels();
Kernels similarity_kernels();
Kernels address_kernels();
Kernels time_kernels();
Kernels variant_kernels();
Kernels structured_kernels();
Kernels xml_kernels();
Kernels statistic_kernels();
Kernels standard_kernels();

namespace adapt {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
T read(const ColumnView& vector, std::size_t row) {
  if constexpr (kIsOptional<T>) {
    return vector.is_null(row) ? T{} : T{read<typename T::value_type>(vector, row)};
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return vector.text(row);
  } else if constexpr (std::is_same_v<T, bool>) {
    return vector.boolean(row);
  } else if constexpr (std::is_same_v<T, double>) {
    return vector.floating(row);
  } else if constexpr (std::is_same_v<T, FineTime>) {
    return vector.time(row);
  } else if constexpr (std::is_same_v<T, Decimal>) {
    return {vector.integer(row), vector.scale()};
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    // A count or position beyond this is as good as endless, and sums of a few still fit.
    constexpr Int128 kEndless = Int128{1} << 61;
    return static_cast<T>(std::clamp(vector.integer(row), -kEndless, kEndless));
  } else {
    return static_cast<T>(vector.integer(row));
  }
}

inline void write(ColumnWriter& out, std::size_t row, bool value) { out.set_boolean(row, value); }
inline void write(ColumnWriter& out, std::size_t row, double value) { out.set_floating(row, value); }
inline void write(ColumnWriter& out, std::size_t row, std::int64_t value) { out.set_integer(row, value); }
inline void write(ColumnWriter& out, std::size_t row, Int128 value) { out.set_integer(row, value); }
inline void write(ColumnWriter& out, std::size_t row, Digits value) { out.set_integer(row, value.digits); }
inline void write(ColumnWriter& out, std::size_t row, FineTime value) { out.set_time(row, value); }
inline void write(ColumnWriter& out, std::size_t row, std::string_view value) { out.set_text(row, value); }
inline void write(ColumnWriter& out, std::size_t row, const Bytes& value) { out.set_text(row, value.bytes); }
template <class T>
void write(ColumnWriter& out, std::size_t row, const std::optional<T>& value) {
  if (value) {
    write(out, row, *value);
  } else {
    out.set_null(row);
  }
}

template <class T>
inline constexpr Kernel::Result kResult = Kernel::Result::Text;
template <class T>
inline constexpr Kernel::Result kResult<std::optional<T>> = kResult<T>;
template <>
inline constexpr Kernel::Result kResult<bool> = Kernel::Result::Boolean;
template <>
inline constexpr Kernel::Result kResult<std::int64_t> = Kernel::Result::Integer;
template <>
inline constexpr Kernel::Result kResult<double> = Kernel::Result::Float;
template <>
inline constexpr Kernel::Result kResult<Bytes> = Kernel::Result::Bytes;
template <>
inline constexpr Kernel::Result kResult<FineTime> = Kernel::Result::Time;
template <>
inline constexpr Kernel::Result kResult<Int128> = Kernel::Result::Wide;
template <>
inline constexpr Kernel::Result kResult<Digits> = Kernel::Result::Digits;

template <class R, class... P, std::size_t... I>
void loop(R (*body)(P...), [[maybe_unused]] Arguments args, ColumnWriter& out, std::size_t count,
          std::index_sequence<I...> /*indexes*/) {
  for (std::size_t row = 0; row < count; ++row) {
    if (((!kIsOptional<P> && args[I].is_null(row)) || ...)) {
      out.set_null(row);
    } else {
      write(out, row, body(read<P>(args[I], row)...));
    }
  }
}

}  // namespace adapt

template <class R, class... P>
Kernel kernel(std::string_view name, R (*body)(P...)) {
  return {std::string(name), adapt::kResult<R>, sizeof...(P),
          [body](Arguments args, ColumnWriter& out, std::size_t count) {
            adapt::loop(body, args, out, count, std::index_sequence_for<P...>{});
          }};
}

template <class R, class... P>
Kernel kernel(plan::Function function, R (*body)(P...)) {
  Kernel made = kernel(kernel_name(function), body);
  made.is_volatile = plan::behaviour_of(function) == plan::Behaviour::Volatile;
  return made;
}

}  // namespace firn::kernels
