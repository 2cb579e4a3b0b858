// The bodies of requests. Each reader throws Refusal if its body is malformed.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "execution/request.h"
#include "server/http/http.h"

namespace firn::server {

/// The scalar members of an object, as text. Nulls are left out.
using Fields = std::map<std::string, std::string>;

/// Returns an empty text if there is no such field.
inline std::string field(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

struct Message {
  Fields fields;
  /// The session parameters that Firn knows, by their names in upper case. Drivers also send many of their own.
  Fields parameters;
  /// A single bind value is held as an array of one.
  execution::BindArrays bindings;
  /// A login's CLIENT_ENVIRONMENT.
  Fields environment;
};

Message read_login(std::string_view body);
/// Reads the body of any request but a login.
Message read_message(std::string_view body);

inline constexpr std::size_t kMostMessageBytes = std::size_t{5} << 30U;
/// Reads a body of up to kMostMessageBytes. Its arrays of bind values go to files in `working_folder`, and the rest of
/// it may have 64 MiB.
Message read_message(const Pieces& body, const std::filesystem::path& working_folder);

}  // namespace firn::server
