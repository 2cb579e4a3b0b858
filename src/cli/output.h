#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "cli/options.h"

// Everything here flushes what it prints.
namespace firn::cli {

/// Throws if standard output cannot be written.
void print_text(std::string_view text);
using Print = std::function<void(std::string_view)>;
void print_result(const execution::Result& result, Format format, const Print& print = print_text);
/// As JSON it goes to standard output, in its statement's place; otherwise to standard error.
void print_error(const Error& error, Format format);

/// Without the control characters that would break a grid, or command the terminal. Line breaks stay.
std::string printable(std::string_view text);
/// `350 ms`, `1.2 s`, `5 min 3 s`.
std::string lag_text(Duration lag);
/// `12.3 ms`, `1.25 s`.
std::string duration_text(std::chrono::duration<double> duration);
/// `1 row`, `12,000 rows`.
std::string count_text(std::int64_t count, std::string_view noun);

}  // namespace firn::cli
