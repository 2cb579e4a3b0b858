// The parts of running a statement that only a driver's request needs.
#pragma once

#include <functional>

#include "execution/statement_context.h"

namespace firn::session {

using Parse = std::function<sql::Statement()>;
using Dispatch = std::function<Result(const sql::Statement&)>;

// verbs.cpp
Verb verb_of(const sql::Statement& statement);
/// Whether it neither changes the session nor belongs to a transaction, so that others may run beside it.
bool stands_alone(const State& state, const sql::Statement& statement);

// describe_only.cpp
/// The plan of an INSERT, UPDATE, DELETE or MERGE, which is not run.
plan::PlanRef bind_dml(const Run& run, const sql::Statement& statement);
/// The statement's result without rows. It gives `dispatch` only statements that then change nothing.
Result describe_only(const Run& run, const sql::Statement& statement, const Dispatch& dispatch);

// binds/execute.cpp
/// Runs DML for all the rows of the request's arrays, or for none. `parse` reads the statement with the bind values
/// that the request has at the time.
Result execute_for_rows(const Run& run, const Parse& parse, const Dispatch& dispatch);

}  // namespace firn::session
