#include "plan/function.h"

#include <array>

namespace firn::plan {
namespace {

struct Scalar {
  std::string_view name;
  Behaviour behaviour;
};
struct Aggregate {
  std::string_view name;
  bool depends_on_order;
};

#define FIRN_SCALAR(name, behaviour) {#name, Behaviour::behaviour},
#define FIRN_AGGREGATE(name, ordered) {#name, ordered},
constexpr auto kScalars = std::to_array<Scalar>({FIRN_SCALAR_FUNCTIONS(FIRN_SCALAR)});
constexpr auto kAggregates = std::to_array<Aggregate>({FIRN_AGGREGATE_FUNCTIONS(FIRN_AGGREGATE)});

}  // namespace

std::string_view name_of(Function function) { return kScalars.at(static_cast<std::size_t>(function)).name; }

std::string_view name_of(AggregateFunction function) { return kAggregates.at(static_cast<std::size_t>(function)).name; }

Behaviour behaviour_of(Function function) { return kScalars.at(static_cast<std::size_t>(function)).behaviour; }

bool depends_on_order(AggregateFunction function) {
  return kAggregates.at(static_cast<std::size_t>(function)).depends_on_order;
}

}  // namespace firn::plan
