#include "engine/duckdb/scalar/register.h"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "engine/duckdb/scalar/aggregates.h"
#include "engine/duckdb/scalar/flatten.h"
#include "engine/duckdb/scalar/lists.h"
#include "engine/duckdb/scalar/parquet_values.h"
#include "engine/duckdb/scalar/scalar.h"
#include "engine/duckdb/scalar/time_forms.h"

namespace firn::engine::duck {
namespace {

constexpr int kNarrowDigits = 18;

OwnedType result_type(Kernel::Result result) {
  constexpr std::array kTypes{DUCKDB_TYPE_BOOLEAN, DUCKDB_TYPE_BIGINT,  DUCKDB_TYPE_DOUBLE,
                              DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_BLOB,    DUCKDB_TYPE_DATE,
                              DUCKDB_TYPE_BIGINT,  DUCKDB_TYPE_HUGEINT, DUCKDB_TYPE_HUGEINT};
  return plain_type(kTypes.at(static_cast<std::size_t>(result)));
}

void add(duckdb_connection connection, const ScalarFunction& function) {
  check_registered(duckdb_register_scalar_function(connection, function.get()));
}

void run_kernel(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const Kernel& kernel = *static_cast<const Kernel*>(duckdb_scalar_function_get_extra_info(info));
  std::vector<ColumnView> args;
  try {
    const idx_t count = duckdb_data_chunk_get_column_count(input);
    args.reserve(count);
    for (idx_t i = 0; i < count; ++i) args.push_back(view_of(duckdb_data_chunk_get_vector(input, i)));
    VectorWriter out(output);
    kernel.run(args, out, duckdb_data_chunk_get_size(input));
  } catch (...) {
    report_failure(info, args.size() > kernel.arity ? args.back().text(0) : "");
  }
}

ScalarFunction declare_kernel(std::string_view name, const OwnedType& result, const Kernel& kernel) {
  ScalarFunction function = declare(name, result, run_kernel);
  duckdb_scalar_function_set_extra_info(function.get(), const_cast<Kernel*>(&kernel), nullptr);
  if (kernel.is_volatile) duckdb_scalar_function_set_volatile(function.get());
  return function;
}

void add_time_kernel(duckdb_connection connection, const Kernel& kernel) {
  const OwnedType micros = plain_type(DUCKDB_TYPE_BIGINT);
  const OwnedType nanos = fine_time_type();
  add(connection, declare_kernel(time_function(kernel.name, TimeForm::Date), plain_type(DUCKDB_TYPE_DATE), kernel));
  add(connection, declare_kernel(time_function(kernel.name, TimeForm::Micros), micros, kernel));
  add(connection, declare_kernel(time_function(kernel.name, TimeForm::Nanos), nanos, kernel));
  if (!kernel.time_argument) return;
  // Only DuckDB knows the width of a column's values, so it chooses between two overloads.
  const std::string name = time_function(kernel.name, TimeForm::AsArgument);
  const OwnedHandle<duckdb_scalar_function_set, duckdb_destroy_scalar_function_set> overloads(
      duckdb_create_scalar_function_set(name.c_str()));
  for (const OwnedType* width : {&micros, &nanos}) {
    const ScalarFunction function = declare_kernel(name, *width, kernel);
    for (std::size_t i = 0; i < *kernel.time_argument; ++i)
      duckdb_scalar_function_add_parameter(function.get(), plain_type(DUCKDB_TYPE_ANY).get());
    duckdb_scalar_function_add_parameter(function.get(), width->get());
    check_registered(duckdb_add_scalar_function_to_set(overloads.get(), function.get()));
  }
  check_registered(duckdb_register_scalar_function_set(connection, overloads.get()));
}

/// DuckDB keeps the kernel's address.
void add_kernel(duckdb_connection connection, const Kernel& kernel) {
  if (kernel.result == Kernel::Result::Time) return add_time_kernel(connection, kernel);
  add(connection, declare_kernel(kernel.name, result_type(kernel.result), kernel));
}

/// The C API fixes a function's result type, so there is one of these for each width and scale.
void run_number(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    const VectorReader digits(duckdb_data_chunk_get_vector(input, 0));
    VectorWriter out(output);
    const idx_t count = duckdb_data_chunk_get_size(input);
    for (idx_t row = 0; row < count; ++row) {
      if (digits.is_null(row)) {
        out.set_null(row);
      } else {
        out.set_integer(row, digits.integer(row));
      }
    }
  } catch (...) {
    report_failure(info);
  }
}

void add_numbers(duckdb_connection connection) {
  for (const int width : {kNarrowDigits, kMaxPrecision}) {
    for (int scale = 0; scale <= width; ++scale) {
      const OwnedType type = width == kNarrowDigits && scale == 0
                                 ? plain_type(DUCKDB_TYPE_BIGINT)
                                 : OwnedType(duckdb_create_decimal_type(static_cast<std::uint8_t>(width),
                                                                        static_cast<std::uint8_t>(scale)));
      add(connection, declare(number_function(Type::number(width, scale)), type, run_number));
    }
  }
}

/// Each call in a statement has one counter, which the threads that run it share.
using Counter = std::shared_ptr<std::atomic<std::int64_t>>;

void bind_sequence(duckdb_bind_info info) {
  auto counter = std::make_unique<Counter>(std::make_shared<std::atomic<std::int64_t>>(0));
  duckdb_scalar_function_set_bind_data(info, counter.release(),
                                       [](void* data) { std::default_delete<Counter>()(static_cast<Counter*>(data)); });
  duckdb_scalar_function_set_bind_data_copy(
      info, [](void* data) -> void* { return std::make_unique<Counter>(*static_cast<Counter*>(data)).release(); });
}

void run_sequence(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const Counter& counter = *static_cast<Counter*>(duckdb_scalar_function_get_bind_data(info));
  const idx_t count = duckdb_data_chunk_get_size(input);
  std::int64_t next = counter->fetch_add(static_cast<std::int64_t>(count));
  VectorWriter out(output);
  for (idx_t row = 0; row < count; ++row) out.set_integer(row, next++);
}

void add_sequence(duckdb_connection connection) {
  const ScalarFunction function =
      declare(kernels::kernel_name(plan::Function::Sequence), plain_type(DUCKDB_TYPE_BIGINT), run_sequence);
  duckdb_scalar_function_set_bind(function.get(), bind_sequence);
  duckdb_scalar_function_set_volatile(function.get());
  add(connection, function);
}

void run_next_value(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  try {
    const auto argument = [&](idx_t index) {
      return static_cast<std::int64_t>(VectorReader(duckdb_data_chunk_get_vector(input, index)).integer(0));
    };
    const idx_t count = duckdb_data_chunk_get_size(input);
    if (count == 0) return;
    const CounterDraw draw{ObjectId{argument(0)}, static_cast<FieldId>(argument(1)), argument(2), argument(3),
                           static_cast<std::int64_t>(count)};
    const Int128 first = (*static_cast<const CounterSource*>(duckdb_scalar_function_get_extra_info(info)))(draw);
    VectorWriter out(output);
    for (idx_t row = 0; row < count; ++row) out.set_integer(row, first + (Int128{draw.step} * row));
  } catch (...) {
    report_failure(info);
  }
}

void add_next_value(duckdb_connection connection, const CounterSource& counters) {
  const ScalarFunction function =
      declare(kernels::kernel_name(plan::Function::NextValue), plain_type(DUCKDB_TYPE_BIGINT), run_next_value);
  duckdb_scalar_function_set_extra_info(
      function.get(), std::make_unique<CounterSource>(counters).release(),
      [](void* data) { std::default_delete<CounterSource>()(static_cast<CounterSource*>(data)); });
  duckdb_scalar_function_set_volatile(function.get());
  add(connection, function);
}

}  // namespace

ScalarFunction declare(std::string_view name, const OwnedType& result, duckdb_scalar_function_t body) {
  ScalarFunction function(duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(function.get(), std::string(name).c_str());
  duckdb_scalar_function_set_varargs(function.get(), plain_type(DUCKDB_TYPE_ANY).get());
  duckdb_scalar_function_set_return_type(function.get(), result.get());
  duckdb_scalar_function_set_special_handling(function.get());
  duckdb_scalar_function_set_function(function.get(), body);
  return function;
}

void check_registered(duckdb_state state) {
  if (state != DuckDBSuccess) throw internal_error("The engine refused a built-in function.");
}

std::string time_function(std::string_view kernel, TimeForm form) {
  constexpr std::array kSuffixes{"_date", "_us", "_ns", ""};
  return std::string(kernel) + kSuffixes.at(static_cast<std::size_t>(form));
}

std::string number_function(const Type& type) {
  return fmt::format("firn_number_{}_{}", type.precision <= kNarrowDigits ? kNarrowDigits : kMaxPrecision, type.scale);
}

void register_functions(duckdb_connection connection, const CounterSource& counters) {
  for (const auto& [name, kernel] : kernels::all_kernels()) add_kernel(connection, kernel);
  for (const Kernel& kernel : time_form_kernels()) add_kernel(connection, kernel);
  add_numbers(connection);
  add_sequence(connection);
  add_next_value(connection, counters);
  register_aggregates(connection);
  const OwnedType text = plain_type(DUCKDB_TYPE_VARCHAR);
  add(connection, declare(kToListFunction, OwnedType(duckdb_create_list_type(text.get())), run_to_list));
  add(connection, declare(kFromListFunction, text, run_from_list));
  add(connection, declare(kParquetDocumentFunction, text, run_parquet_document));
  add(connection, declare(kParquetTimeFunction, fine_time_type(), run_parquet_time));
  add(connection, declare(kFlattenFunction, flatten_result_type(), run_flatten));
}

}  // namespace firn::engine::duck
