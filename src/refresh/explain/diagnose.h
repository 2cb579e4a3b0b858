#pragma once

#include "engine/engine.h"

// Finds the expression that made a refresh fail.
namespace firn::refresh {

/// An overflow in the engine's own arithmetic does not say where it happened. This tries the query's expressions one
/// by one, and returns the error with the one that raises it. Any other error is returned as it is.
Error with_failing_expression(const Error& error, engine::Engine& engine, const plan::PlanRef& query,
                              const Watch& watch);

}  // namespace firn::refresh
