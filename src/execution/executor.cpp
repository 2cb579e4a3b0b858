#include "execution/executor.h"

#include "sql/placeholders.h"
#include "types/value_text.h"

namespace firn::execution {

sql::VariableText variable_text(const SessionState& state) {
  return [&state](const sql::Identifier& name) {
    const Variable& variable = state.variable(name);
    if (is_null(variable.value) && sql::placeholder_of(name.name)) {
      throw compilation_error(errc::kNeedsValue, "This bind variable needs a value that is not NULL.", name.location);
    }
    return value_text(variable.value, variable.type, state.parameters.time_zone);
  };
}

sql::Statement parse_in_session(const SessionState& state, const sql::PipeStep& step, std::size_t earlier,
                                std::size_t binds_before) {
  return sql::parse_statement(step.text, variable_text(state),
                              {state.parameters.conventions, earlier, step.start,
                               state.request->binds_before + binds_before, state.services.strict});
}

}  // namespace firn::execution
