// The metrics endpoint for Prometheus.
#pragma once

#include "server/sessions/services.h"

namespace firn::server {

inline constexpr std::string_view kMetricsPath = "/metrics";

/// Returns the metrics of the dynamic tables and jobs that the request's sender may see, in Prometheus's text format.
HttpResponse serve_metrics(Services& services, const HttpRequest& request);

}  // namespace firn::server
