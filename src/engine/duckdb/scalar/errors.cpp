// Carries a kernel's error through DuckDB, and turns DuckDB's own errors into Firn's.

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include "base/file.h"
#include "base/strings.h"
#include "base/words.h"
#include "engine/duckdb/files.h"
#include "engine/duckdb/scalar/register.h"
#include "engine/duckdb/scalar/scalar.h"
#include "engine/error_text.h"

namespace firn::engine::duck {
namespace {

// A kernel's error crosses DuckDB as text: the mark, six digits, the SQLSTATE, and the message in hex, which no value
// that it quotes can break out of.
constexpr std::string_view kMark = "firn-error:";
constexpr std::size_t kNumberSize = 6;
constexpr std::size_t kStateSize = 5;

Error out_of_memory() {
  return {errc::kResource, "The statement ran out of memory. Raise --memory-limit, or make room on the disk."};
}

std::optional<Error> kernel_error(std::string_view message) {
  const std::size_t mark = message.find(kMark);
  if (mark == std::string_view::npos || mark > message.find('\n')) return std::nullopt;
  message.remove_prefix(mark + kMark.size());
  message = message.substr(0, message.find(';'));
  if (message.size() < kNumberSize + kStateSize) return std::nullopt;
  const std::optional<Int128> number = parse_digits(message.substr(0, kNumberSize), 0);
  const std::optional<std::string> text = hex_decode(message.substr(kNumberSize + kStateSize));
  if (!number || !text) return std::nullopt;
  return Error(lasting_code(static_cast<int>(*number), message.substr(kNumberSize, kStateSize)), *text);
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

Error range_error(std::string_view message) {
  const std::string_view operation = between(message, "Overflow in ", " of ");
  const std::string_view operands = between(between(message, " of ", "\n"), " (", ")");
  if (is_one_of(operation, "addition subtraction multiplication") && !operands.empty()) {
    return {errc::kOutOfRange,
            fmt::format("Number out of representable range: type FIXED, in the {} {} (decimal points left out)",
                        operation, operands)};
  }
  std::string_view value = between(message, "value ", " ");
  if (value.starts_with('"')) value = between(value, "\"", "\"");
  const bool named = is_number_text(value);
  return {errc::kOutOfRange, fmt::format("Number out of representable range: type FIXED{}{}", named ? ", value " : "",
                                         named ? value : "")};
}

Error storage_error(std::string_view message) {
  return system_error_in(message).value_or(
      Error(errc::kResource, "Cannot read or write the data directory: a file is damaged or the disk failed."));
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::exception& fault) {
    // The C API lets DuckDB's own exceptions through, as when a vector has no room for a string.
    if (std::string_view(fault.what()).find("Out of Memory") != std::string_view::npos) return out_of_memory();
    return system_error_in(fault.what()).value_or(internal_error("A function failed unexpectedly."));
  } catch (...) {
    return internal_error("A function failed unexpectedly.");
  }
}

}  // namespace

void report_failure(duckdb_function_info info, std::string_view origin,
                    void (*set_error)(duckdb_function_info, const char*)) noexcept {
  try {
    const Error error = current_error();
    const std::string message = fmt::format("{}{}{}", error.what(), origin.empty() ? "" : "\nin expression ", origin);
    set_error(info,
              fmt::format("{}{}{}{};", kMark, error.code().text(), error.code().sqlstate, hex_encode(message)).c_str());
  } catch (...) {
    set_error(info, "out of memory");
  }
}

std::optional<Error> system_error_in(std::string_view message) {
  for (const int number : {ENOSPC, EDQUOT, EACCES, EPERM, EROFS, EFBIG, EMFILE, ENFILE, EIO}) {
    const std::string cause = std::generic_category().message(number);
    if (message.find(cause) != std::string_view::npos) return disk_error({number, std::generic_category()});
  }
  if (message.find("fsync failed") == std::string_view::npos) return std::nullopt;
  return Error(errc::kResource, "Cannot read or write the data directory: the disk failed to sync.");
}

Error translate_error(duckdb_error_type type, std::string_view message) {
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  if (std::optional<Error> own = kernel_error(message)) return *own;
  if (type == DUCKDB_ERROR_INTERRUPT) return cancelled_error();
  if (type == DUCKDB_ERROR_OUT_OF_MEMORY) return out_of_memory();
  const bool about_disk = type == DUCKDB_ERROR_IO || type == DUCKDB_ERROR_FATAL || type == DUCKDB_ERROR_TRANSACTION;
  if (std::optional<Error> cause = about_disk ? system_error_in(message) : std::nullopt) return *cause;
  if (std::optional<Error> file = translate_file_error(message)) return *file;
  if (says("More than one row returned by a subquery")) {
    return {errc::kTooManyRows, "Single-row subquery returns more than one row."};
  }
  if (says("escape character") || says("escape string")) {
    return {errc::kInvalidValue, "Invalid LIKE escape: it must be one character, and cannot end the pattern."};
  }
  if (says("Invalid RANGE") || says("Argument for ntile")) {
    return {errc::kInvalidValue, "Invalid argument or frame for a window function."};
  }
  switch (type) {
    case DUCKDB_ERROR_OUT_OF_RANGE:
    case DUCKDB_ERROR_CONVERSION:
    case DUCKDB_ERROR_DECIMAL:
      return range_error(message);
    case DUCKDB_ERROR_IO:
    case DUCKDB_ERROR_DATA_CORRUPTION:
    case DUCKDB_ERROR_SERIALIZATION:
    case DUCKDB_ERROR_FATAL:
      return storage_error(message);
    case DUCKDB_ERROR_PERMISSION:
      return {errc::kResource, "The statement may not read or write that file."};
    case DUCKDB_ERROR_TRANSACTION:
      if (says("Could not write") || says("Could not fsync")) return storage_error(message);
      return {errc::kLockConflict, "The statement conflicted with another, and was undone. Run it again."};
    default:
      break;
  }
  if (says("correlated") || says("subquer") || says("LATERAL")) {
    return compilation_error(errc::kUnsupportedSubquery, "Unsupported subquery type cannot be evaluated");
  }
  if (says("expression depth")) return compilation_error(errc::kUnsupported, "The statement is nested too deeply.");
  if (std::optional<Error> file = blame_file(message)) return *file;
  return internal_error(fmt::format("The engine could not run the statement (error kind {}).", static_cast<int>(type)));
}

}  // namespace firn::engine::duck
