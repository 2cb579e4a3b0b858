// A sink that keeps a table in PostgreSQL equal to one in Firn.
#pragma once

#include "connectors/sink_writer.h"

namespace firn::connectors::postgres {

/// Connects. The first transaction creates the table if it is missing. A new sink takes over one that is empty, or that
/// a sink which no longer exists has written, and refuses any other.
std::unique_ptr<SinkWriter> open_sink(const Job& job, const Login& login, const std::string& token, bool is_new);

}  // namespace firn::connectors::postgres
