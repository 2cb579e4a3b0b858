// Formats results, errors and durations for the terminal.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "base/count_text.h"
#include "cli/options.h"

// Everything here flushes what it prints.
namespace firn::cli {

/// Throws if standard output cannot be written.
void print_text(std::string_view text);
using Print = std::function<void(std::string_view)>;
void print_result(const execution::Result& result, Format format, const Print& print = print_text);
/// In JSON format, an error goes to standard output in place of the result. Otherwise it goes to standard error.
void print_error(const Error& error, Format format);

/// Escapes the control characters that would break a grid or command the terminal. Line breaks stay.
std::string printable(std::string_view text);
/// Writes a lag as `350 ms`, `1.2 s` or `5 min 3 s`.
std::string lag_text(Duration lag);
/// Writes a duration as `12.3 ms` or `1.25 s`.
std::string duration_text(std::chrono::duration<double> duration);

}  // namespace firn::cli
