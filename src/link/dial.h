// Connects a guest to its host and makes the HTTP upgrade, after which a Link can begin. This does not use libcurl,
// since the link needs a channel that one thread reads while another writes.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "net/socket.h"

namespace firn::link {

/// Connects to the Firn that holds a data directory. Returns null if none answers there.
std::unique_ptr<net::Channel> dial_directory(const std::filesystem::path& directory);

/// Logs in to a server. The password is $FIRN_PASSWORD, or is asked for on a terminal. A password that must be
/// changed is replaced in the same way, by $FIRN_NEW_PASSWORD. Throws if it cannot log in.
std::unique_ptr<net::Channel> dial_url(const std::string& url, const std::string& user);

}  // namespace firn::link
