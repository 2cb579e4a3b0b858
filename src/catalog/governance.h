// Which tags and policies apply to an object.
#pragma once

#include "catalog/access.h"
#include "catalog/catalog.h"

namespace firn::catalog {

/// A tag's value as an object or column has it.
struct EffectiveTag {
  const Tag* tag;
  /// The value is set on this object, which is the one asked about or a container of it.
  const Object* holder;
  const TagValue* value;
};

/// Returns the tags of an object, or of one of its columns, with those that it inherits. The nearest value counts.
std::vector<EffectiveTag> tags_of(const Catalog& catalog, const Object& object, std::string_view column = {});

/// Returns the masking policy of a column: its own, or else one for its type from a tag. Throws if tags give several.
std::optional<PolicyUse> mask_of(const Catalog& catalog, const Relation& relation, const std::string& column,
                                 const Type& type);

/// Whether a policy may keep any of the relation's rows or values from a reader.
bool is_protected(const Catalog& catalog, const Relation& relation);

/// Whether a row access policy, which the roles could not take off, forbids telling them the relation's size.
bool hides_size(const Access& access, const Catalog& catalog, const Relation& relation);
/// Whether that, a mask or the lack of SELECT forbids telling them its bytes, which reveal the lengths of its values.
bool hides_bytes(const Access& access, const Catalog& catalog, const Relation& relation);

/// Gives an object, which has been moved or copied from `source`, the masking tags that it no longer inherits.
void keep_masking_tags(const Catalog& before, const Object& source, const Catalog& after, Object& object);

/// Completes an edit of the catalog, so that nothing loses its protection in passing. Throws if a policy that is in use
/// has been dropped, or a tag that has a policy.
void keep_protection(const Catalog& before, Catalog& after);

}  // namespace firn::catalog
