#include "engine/duckdb/scalar/user_functions.h"

#include <bit>

#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/vectors.h"

namespace firn::engine::duck {
namespace {

template <class Source>
idx_t connection_id(void (*get_context)(Source, duckdb_client_context*), Source source) {
  duckdb_client_context context = nullptr;
  get_context(source, &context);
  const OwnedHandle<duckdb_client_context, duckdb_destroy_client_context> owned(context);
  return duckdb_client_context_get_connection_id(context);
}

}  // namespace

void UserFunctions::register_in(duckdb_connection connection) {
  for (const plan::Function call : {plan::Function::UserCall, plan::Function::VolatileUserCall}) {
    const ScalarFunction function = declare(kernels::kernel_name(call), plain_type(DUCKDB_TYPE_VARCHAR), run);
    duckdb_scalar_function_set_extra_info(function.get(), this, nullptr);
    duckdb_scalar_function_set_bind(function.get(), bind);
    if (call == plan::Function::VolatileUserCall) duckdb_scalar_function_set_volatile(function.get());
    check_registered(duckdb_register_scalar_function(connection, function.get()));
  }
}

void UserFunctions::watch(duckdb_connection connection, std::stop_token stop) {
  const std::scoped_lock lock(mutex_);
  stops_[connection_id(duckdb_connection_get_client_context, connection)] = std::move(stop);
}

void UserFunctions::stop_watching(duckdb_connection connection) {
  const std::scoped_lock lock(mutex_);
  stops_.erase(connection_id(duckdb_connection_get_client_context, connection));
}

// The bind data is the connection's id, in place of a pointer, so that DuckDB finds two equal calls equal.
void UserFunctions::bind(duckdb_bind_info info) {
  const idx_t id = connection_id(duckdb_scalar_function_get_client_context, info);
  duckdb_scalar_function_set_bind_data(info, std::bit_cast<void*>(id), nullptr);
  duckdb_scalar_function_set_bind_data_copy(info, [](void* data) { return data; });
}

void UserFunctions::run(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  auto& self = *static_cast<UserFunctions*>(duckdb_scalar_function_get_extra_info(info));
  try {
    const idx_t rows = duckdb_data_chunk_get_size(input);
    if (rows == 0) return;
    std::vector<ColumnView> arguments;
    for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(input); ++i)
      arguments.push_back(view_of(duckdb_data_chunk_get_vector(input, i)));
    std::unique_lock lock(self.mutex_);
    const auto watched = self.stops_.find(std::bit_cast<idx_t>(duckdb_scalar_function_get_bind_data(info)));
    const std::stop_token stop = watched != self.stops_.end() ? watched->second : std::stop_token();
    lock.unlock();
    VectorWriter results(output);
    self.workers_.call(arguments[0].text(0), std::span(arguments).subspan(1), rows, results, stop);
  } catch (...) {
    report_failure(info);
  }
}

}  // namespace firn::engine::duck
