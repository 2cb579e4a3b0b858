// Which S3 buckets Firn may contact, and with what keys. Only an administrator, or an integration, can allow it.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "bind/names.h"
#include "execution/services.h"
#include "files/file_store.h"
#include "files/format.h"

namespace firn::ingest {

/// Applies the ENDPOINT, REGION and CREDENTIALS among the options to a stage that has its URL and integration, and
/// decides anew whether Firn may contact its host. It contacts nothing.
void set_bucket_access(storage::Store& store, const bind::Names& names, const files::Properties& options,
                       catalog::Stage& stage);
/// Throws if the stage has an endpoint that nobody has approved.
void require_approved_endpoint(const catalog::Stage& stage);
/// Returns the same text however the stage's endpoint is spelled, or an empty one if it has none.
std::string canonical_endpoint(const catalog::Stage& stage);
/// Whether the stage says enough to reach its bucket. One that does not can only be mapped to a folder.
bool names_a_host(const catalog::Stage& stage);
/// Returns the bucket of a stage that names a host. Throws unless Firn may contact that.
std::shared_ptr<const files::FileStore> open_bucket(storage::Store& store, const catalog::Catalog& catalog,
                                                    const catalog::Stage& stage, const std::stop_token& stop);

}  // namespace firn::ingest
