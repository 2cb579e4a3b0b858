// The guest's way to a host, up to the point where a Link can begin.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "net/socket.h"

namespace firn::cli::link {

/// Null if no Firn answers in the directory.
std::unique_ptr<net::Channel> dial_directory(const std::filesystem::path& directory);

/// Logs in to a server. The password is $FIRN_PASSWORD, or is asked for on a terminal. A password that must be
/// changed is replaced in the same way, by $FIRN_NEW_PASSWORD. Throws if it cannot log in.
std::unique_ptr<net::Channel> dial_url(const std::string& url, const std::string& user);

}  // namespace firn::cli::link
