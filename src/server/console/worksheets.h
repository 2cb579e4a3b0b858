// The console's worksheets, which the server keeps for each user.
#pragma once

#include "server/sessions/services.h"

namespace firn::server {

/// GET gives the sender's `sheets`, and as `owner` a text that no other user has. POST saves one, or deletes it if it
/// has no text member. It is refused with status 409 unless its `revision` is one more than the stored one, so that two
/// tabs do not overwrite each other.
HttpResponse serve_worksheets(Services& services, const HttpRequest& request);

}  // namespace firn::server
