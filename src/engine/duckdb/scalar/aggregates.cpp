#include "engine/duckdb/scalar/aggregates.h"

#include <memory>
#include <span>

#include "engine/duckdb/scalar/register.h"
#include "kernels/moments_input.h"
#include "types/percentile.h"

namespace firn::engine::duck {
namespace {

using plan::AggregateFunction;
using Views = std::span<const ColumnView>;

template <AggregateFunction Function>
struct MomentsState {
  Moments moments;

  void add(Views args, std::size_t row) { kernels::add_row(Function, args, row, false, moments); }
  void add(const MomentsState& other) { moments.add(other.moments); }
  void write(ColumnWriter& out, std::size_t row) const { out.set_text(row, moments.bytes()); }
};

template <class Number>
struct PercentileState {
  std::vector<Number> values;
  double fraction = 0;
  bool is_discrete = false;

  void add(Views args, std::size_t row) {
    if (args[0].is_null(row)) return;
    values.push_back(kernels::adapt::read<Number>(args[0], row));
    fraction = args[1].floating(row);
    is_discrete = args[2].boolean(row);
  }
  void add(const PercentileState& other) {
    if (other.values.empty()) return;
    values.insert(values.end(), other.values.begin(), other.values.end());
    fraction = other.fraction;
    is_discrete = other.is_discrete;
  }
  void write(ColumnWriter& out, std::size_t row) {
    if (values.empty()) return out.set_null(row);
    kernels::adapt::write(out, row, percentile_of(values, fraction, is_discrete));
  }
};

/// The callbacks of an aggregate whose state is a C++ object. DuckDB moves states as bytes, so they hold no pointer to
/// themselves.
template <class State>
struct Callbacks {
  static State& at(duckdb_aggregate_state state) { return *reinterpret_cast<State*>(state); }

  template <class Action>
  static void reporting(duckdb_function_info info, const Action& action) {
    try {
      action();
    } catch (...) {
      report_failure(info, {}, duckdb_aggregate_function_set_error);
    }
  }

  static idx_t size(duckdb_function_info /*info*/) { return sizeof(State); }
  static void start(duckdb_function_info /*info*/, duckdb_aggregate_state state) { std::construct_at(&at(state)); }
  static void update(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state* states) {
    reporting(info, [&] {
      std::vector<ColumnView> args;
      for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(input); ++i)
        args.push_back(view_of(duckdb_data_chunk_get_vector(input, i)));
      const idx_t count = duckdb_data_chunk_get_size(input);
      for (idx_t row = 0; row < count; ++row) at(states[row]).add(args, row);
    });
  }
  static void combine(duckdb_function_info info, duckdb_aggregate_state* sources, duckdb_aggregate_state* targets,
                      idx_t count) {
    reporting(info, [&] {
      for (idx_t i = 0; i < count; ++i) at(targets[i]).add(at(sources[i]));
    });
  }
  static void finish(duckdb_function_info info, duckdb_aggregate_state* states, duckdb_vector result, idx_t count,
                     idx_t offset) {
    reporting(info, [&] {
      VectorWriter out(result);
      for (idx_t i = 0; i < count; ++i) at(states[i]).write(out, offset + i);
    });
  }
  static void destroy(duckdb_aggregate_state* states, idx_t count) {
    for (idx_t i = 0; i < count; ++i) std::destroy_at(&at(states[i]));
  }
};

template <class State>
void add_aggregate(duckdb_connection connection, std::string_view name, const std::vector<duckdb_type>& parameters,
                   duckdb_type result) {
  using Own = Callbacks<State>;
  const OwnedHandle<duckdb_aggregate_function, duckdb_destroy_aggregate_function> function(
      duckdb_create_aggregate_function());
  duckdb_aggregate_function_set_name(function.get(), std::string(name).c_str());
  for (const duckdb_type type : parameters)
    duckdb_aggregate_function_add_parameter(function.get(), plain_type(type).get());
  duckdb_aggregate_function_set_return_type(function.get(), plain_type(result).get());
  duckdb_aggregate_function_set_special_handling(function.get());
  duckdb_aggregate_function_set_functions(function.get(), Own::size, Own::start, Own::update, Own::combine,
                                          Own::finish);
  duckdb_aggregate_function_set_destructor(function.get(), Own::destroy);
  check_registered(duckdb_register_aggregate_function(connection, function.get()));
}

template <AggregateFunction Function>
void add_moments(duckdb_connection connection, const std::vector<duckdb_type>& parameters) {
  add_aggregate<MomentsState<Function>>(connection, moments_function(Function, parameters.front() == DUCKDB_TYPE_ANY),
                                        parameters, DUCKDB_TYPE_BLOB);
}

}  // namespace

std::string moments_function(AggregateFunction function, bool of_numbers) {
  return "firn_" + std::string(plan::name_of(function)) + (of_numbers ? "_of_numbers" : "");
}

std::string_view percentile_function(bool is_float) { return is_float ? "firn_percentile_float" : "firn_percentile"; }

void register_aggregates(duckdb_connection connection) {
  add_moments<AggregateFunction::Moments1>(connection, {DUCKDB_TYPE_DOUBLE});
  add_moments<AggregateFunction::Moments2>(connection, {DUCKDB_TYPE_DOUBLE});
  add_moments<AggregateFunction::Moments4>(connection, {DUCKDB_TYPE_DOUBLE});
  add_moments<AggregateFunction::Moments2>(connection, {DUCKDB_TYPE_ANY});
  add_moments<AggregateFunction::Moments4>(connection, {DUCKDB_TYPE_ANY});
  add_moments<AggregateFunction::MomentsOfPairs>(connection, {DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_DOUBLE});
  add_moments<AggregateFunction::MomentsOfMoments>(connection, {DUCKDB_TYPE_BLOB});
  add_aggregate<PercentileState<double>>(connection, percentile_function(true),
                                         {DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_BOOLEAN},
                                         DUCKDB_TYPE_DOUBLE);
  add_aggregate<PercentileState<Int128>>(connection, percentile_function(false),
                                         {DUCKDB_TYPE_ANY, DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_BOOLEAN},
                                         DUCKDB_TYPE_HUGEINT);
}

}  // namespace firn::engine::duck
