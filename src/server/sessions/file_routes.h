// How each driver is to move the files of a PUT or GET.
#pragma once

#include "server/sessions/queries.h"

namespace firn::server {

/// Chooses the route for the outcome's transfer. If the driver could not report that a PUT's file is skipped, this puts
/// that report in the outcome. Throws if the driver cannot carry out the transfer, or would spoil a staged file.
void route_files(const Submission& submission, Outcome& outcome);

/// Whether a driver may gzip a file of this name, and add `.gz` to it.
bool may_compress(const execution::Transfer& transfer, std::string_view name);

}  // namespace firn::server
