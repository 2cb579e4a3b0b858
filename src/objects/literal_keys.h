// Keeps the keys of cloud storage out of the statements that the catalog stores as text.
#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>

#include "base/error.h"

namespace firn::objects {

/// Throws if the text has CREDENTIALS with a key. It searches the text and not its syntax tree, since a key in a
/// comment or in the string of EXECUTE IMMEDIATE would be stored and shown just the same.
inline void refuse_literal_keys(const std::optional<std::string>& text) {
  static const RE2 kKey(R"((?is)\bCREDENTIALS\b.*\b(AWS_SECRET_KEY|AWS_TOKEN|AZURE_SAS_TOKEN)\s*=\s*[\\'"$]*[\w/+?])");
  if (!text || !RE2::PartialMatch(*text, kKey)) return;
  throw compilation_error(
      errc::kInvalidValue,
      "A task or an alert cannot have keys in CREDENTIALS, since its text is stored and shown. Give "
      "the keys to a stage, which encrypts them, and name that stage.");
}

}  // namespace firn::objects
