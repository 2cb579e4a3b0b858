#include "plan/statistics.h"

#include <map>

namespace firn::plan {
namespace {

struct Recipe {
  AggregateFunction moments;
  Statistic statistic;
};

const std::map<AggregateFunction, Recipe>& recipes() {
  using enum AggregateFunction;
  static const std::map<AggregateFunction, Recipe> kRecipes{
      {Sum, {Moments1, Statistic::Sum}},
      {Avg, {Moments1, Statistic::Mean}},
      {VarianceSample, {Moments2, Statistic::VarianceSample}},
      {VariancePopulation, {Moments2, Statistic::VariancePopulation}},
      {Skew, {Moments4, Statistic::Skew}},
      {Kurtosis, {Moments4, Statistic::Kurtosis}},
      {CovarianceSample, {MomentsOfPairs, Statistic::CovarianceSample}},
      {CovariancePopulation, {MomentsOfPairs, Statistic::CovariancePopulation}},
      {Correlation, {MomentsOfPairs, Statistic::Correlation}}};
  return kRecipes;
}

}  // namespace

std::optional<AggregateCall> moments_for(const AggregateCall& statistic) {
  const auto recipe = recipes().find(statistic.function);
  if (recipe == recipes().end()) return std::nullopt;
  // A sum of NUMBERs is exact as it is.
  if (recipe->second.moments == AggregateFunction::Moments1 && statistic.type.kind != TypeKind::Float)
    return std::nullopt;
  return AggregateCall{recipe->second.moments, statistic.args, Type::binary(), statistic.distinct};
}

Statistic statistic_of(const AggregateCall& statistic) { return recipes().at(statistic.function).statistic; }

int scale_of_values(const AggregateCall& statistic) {
  const Type& type = statistic.args.front()->type;
  return type.kind == TypeKind::Number ? type.scale : 0;
}

ExprRef from_moments(const AggregateCall& statistic, const ExprRef& moments) {
  return call(statistic.type.kind == TypeKind::Float ? Function::FromMoments : Function::NumberFromMoments,
              {moments, integer(static_cast<int>(statistic_of(statistic))), integer(scale_of_values(statistic))},
              statistic.type);
}

bool is_moments(const AggregateCall& call) {
  return call.function >= AggregateFunction::Moments1 && call.function <= AggregateFunction::MomentsOfMoments;
}

int degree_of(AggregateFunction function) {
  if (function == AggregateFunction::Moments4) return 4;
  return function == AggregateFunction::Moments2 ? 2 : 1;
}

ExprRef add_moments(ExprRef first, ExprRef second, bool subtracts) {
  return call(Function::AddMoments, {std::move(first), std::move(second), boolean(subtracts)}, Type::binary());
}

bool is_percentile(const AggregateCall& call) {
  return (call.function == AggregateFunction::PercentileCont || call.function == AggregateFunction::PercentileDisc) &&
         call.type.is_numeric() && !call.distinct;
}

double fraction_of(const AggregateCall& percentile) {
  return std::get<double>(std::get<Literal>(percentile.args.at(1)->node).value);
}

}  // namespace firn::plan
