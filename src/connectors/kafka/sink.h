// A sink that writes a table's changes to a Kafka topic, as JSON.
#pragma once

#include "connectors/sink_writer.h"

namespace firn::connectors::kafka {

/// Connects, and ends any transaction that an earlier run under this token left open.
std::unique_ptr<SinkWriter> open_sink(const Job& job, const Login& login, const std::string& token);

}  // namespace firn::connectors::kafka
