// Binds SAMPLE and TABLESAMPLE. Every method draws row by row.

#include "bind/binder.h"
#include "bind/functions/registry.h"
#include "plan/build.h"

namespace firn::bind {

using plan::Function;

plan::PlanRef bind_sample(Binder& binder, const plan::PlanRef& rows, const sql::Sample& sample) {
  constexpr int kMostRows = 1'000'000;
  const Location location = sample.size->location;
  const Value given = bind_constant(binder, *sample.size, Type::floating(), "SAMPLE");
  const double size = is_null(given) ? -1 : std::get<double>(given);
  const bool in_range = size >= 0 && size <= (sample.counts_rows ? kMostRows : 100);
  if (!in_range) {
    throw compilation_error(errc::kInvalidValue, "SAMPLE takes a percentage from 0 to 100, or up to 1000000 ROWS.",
                            location);
  }
  binder.note(Construct::Kind::VolatileFunction, "SAMPLE", location);
  plan::PlanRef drawn = rows;
  plan::ExprRef draw = plan::call(Function::Random, {}, Type::number(19));
  if (sample.seed) {
    drawn = plan::number_rows(rows, {});
    const plan::ExprRef seed =
        plan::literal(bind_constant(binder, *sample.seed, Type::counter(), "SEED"), Type::counter());
    draw = bind_scalar_call(*find_function("HASH"), {seed, plan::ref(drawn->columns.back())}, binder.at(location));
  }
  const plan::Assignment share = plan::assign(plan::call(Function::Fraction, {draw}, Type::floating()));
  drawn = plan::extend(drawn, {share});
  const plan::ExprRef kept =
      plan::compare(Function::Less, plan::ref(share.column), plan::literal(size / 100, Type::floating()));
  return plan::keep(sample.counts_rows ? plan::limit(drawn, {{share.column}}, static_cast<std::int64_t>(size))
                                       : plan::filter(drawn, kept),
                    rows->columns);
}

}  // namespace firn::bind
