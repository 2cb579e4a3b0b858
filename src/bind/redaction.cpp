#include "bind/redaction.h"

#include <fmt/core.h>

#include "base/error.h"

namespace firn::bind {

void Redaction::add(const Redaction& other) {
  if (object.empty() || (other.body_may_raise && !body_may_raise)) *this = other;
}

Error Redaction::apply(const Error& error) const {
  // An error with a location is about the reader's own text.
  if (object.empty() || error.location()) return error;
  const ErrorCode code = error.code();
  const bool names_an_input =
      code == errc::kNotInitialized || code == errc::kHistoryExpired || code == errc::kFutureData;
  const bool is_about_the_target = code == errc::kNullNotAllowed || code == errc::kDuplicateRow;
  // An engine that lacks a function quotes the call.
  const bool quotes_the_body = (code.may_quote_data() && !is_about_the_target) || code == errc::kUnsupported;
  if (!names_an_input && !(body_may_raise && quotes_the_body)) return error;
  return {code, secure_object_message(object)};
}

std::string secure_object_message(std::string_view name) {
  return fmt::format(
      "Error in secure object '{}', or in the statement that uses it. Only its owner is shown the cause.", name);
}

}  // namespace firn::bind
