// The form in which the log holds changes. It is part of the data directory's format.
#pragma once

#include <string>
#include <string_view>

#include "runtime/write.h"

namespace firn::runtime {

/// The forms of two lists, end to end, are the form of both.
std::string encode_entries(const Entries& entries);
Entries decode_entries(std::string_view bytes);

}  // namespace firn::runtime
