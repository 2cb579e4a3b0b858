#pragma once

#include <string>

#include "base/error.h"

namespace firn::bind {

/// Keeps the body of a secure view or function, and the values in it, out of the errors that its reader is shown.
/// An engine does not say which expression failed, so a body that might have raised an error is taken to have done so.
struct Redaction {
  /// The first secure object that the statement uses and its roles do not own. Empty if there is none.
  std::string object;
  /// Whether the body of any such object might raise an error as it runs.
  bool body_may_raise = false;

  void add(const Redaction& other);
  /// Returns the error as the reader may see it, with the same code.
  [[nodiscard]] Error apply(const Error& error) const;
};

/// Returns the whole message of an error in the secure object of this name.
std::string secure_object_message(std::string_view name);

}  // namespace firn::bind
