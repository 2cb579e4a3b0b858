// The catalog's entry for a pipe.
#pragma once

#include "catalog/object.h"

namespace firn::catalog {

struct Pipe : Object {
  static constexpr sql::ObjectKind kKind = sql::ObjectKind::Pipe;

  /// The COPY statement as it was typed. Its names are resolved in the pipe's schema, at each load.
  std::string definition;
  bool auto_ingest = false;
  bool paused = false;
  /// A clone does not look at its stage until it is resumed.
  bool is_new_clone = false;
  std::string error_integration;
  /// INTEGRATION and AWS_SNS_TOPIC are only shown, since Firn lists the stage in place of listening for events.
  std::string integration, sns_topic;

  FIRN_STORED_OBJECT("pipe", definition, auto_ingest, paused, is_new_clone, error_integration, integration, sns_topic)
};

}  // namespace firn::catalog
