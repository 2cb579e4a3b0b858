// The events of a tail as JSON, which `firn tail` prints and the server sends.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "session/tail.h"

namespace firn::server {

/// Is given an event's name and its JSON, which is one line.
using EventSink = std::function<void(std::string_view name, const std::string& json)>;

/// Gives a batch as `begin`, a `change` for each row, and `commit`.
void write_events(const session::Tail& tail, const session::TailBatch& batch, const EventSink& sink);
std::string error_event(const Error& error);

}  // namespace firn::server
