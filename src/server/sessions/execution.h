// Runs the SQL that a client has submitted.
#pragma once

#include "server/sessions/queries.h"

namespace firn::server {

/// Runs the statements of one request, and never throws. If there are several, each is added to `queries` as it ends.
Outcome execute(Queries& queries, Query& query, const Submission& submission);

}  // namespace firn::server
