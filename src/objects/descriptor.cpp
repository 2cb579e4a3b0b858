#include "objects/descriptor.h"

#include "execution/lookup.h"

namespace firn::objects {

using namespace execution;

const Descriptor& descriptor_of(sql::ObjectKind kind) {
#define FIRN_DESCRIPTOR_ADDRESS(name, ...) &k##name##Descriptor,
  static constexpr std::array kDescriptors{FIRN_OBJECT_KINDS(FIRN_DESCRIPTOR_ADDRESS)};
#undef FIRN_DESCRIPTOR_ADDRESS
  return *kDescriptors.at(static_cast<std::size_t>(kind));
}

const Descriptor& descriptor_of(const catalog::AnyObject& object) { return descriptor_of(kind_of(object).value()); }

const catalog::Object& object_of_kind(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind) {
  return descriptor_of(kind).find(names, name);
}

bool lacks_object(const bind::Names& names, const sql::Name& name, sql::ObjectKind kind) {
  return is_missing([&] { object_of_kind(names, name, kind); });
}

}  // namespace firn::objects
