#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace firn {

/// Returns the error without the expression that it quotes, which may be part of a body that the caller may not see.
inline Error without_expression(const Error& error) {
  const std::string_view message = error.what();
  return {error.code(), std::string(message.substr(0, message.find("\nin expression ")))};
}

}  // namespace firn
