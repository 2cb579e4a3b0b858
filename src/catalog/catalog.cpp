#include "catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace firn::catalog {
namespace {

/// Returns the object's retention period, which is zero for the kinds that cannot be restored.
int retention_days(const AnyObject& object) {
  if (const auto* database = std::get_if<Database>(&object)) return database->retention_days;
  if (const auto* schema = std::get_if<Schema>(&object)) return schema->retention_days;
  const auto* table = std::get_if<Relation>(&object);
  return table != nullptr && table->kind() != RelationKind::Stream ? table->retention_days : 0;
}

}  // namespace

Catalog::NameKey Catalog::key_of(const AnyObject& object) {
  const Object& base = base_of(object);
  return {object.index(), base.is_hidden() ? base.host : base.parent, base.name, base.session};
}

ObjectId Catalog::id_of(std::size_t kind, ObjectId parent, std::string_view name, SessionId session) const {
  auto found = names_.find({kind, parent, std::string(name), session});
  if (found == names_.end()) found = names_.find({kind, parent, std::string(name), SessionId{}});
  return found == names_.end() ? ObjectId{} : found->second;
}

std::vector<ObjectId> Catalog::with_contents(ObjectId id) const {
  std::vector<ObjectId> found;
  if (objects_.contains(id)) found.push_back(id);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (get<Database>(found[i]) == nullptr && get<Schema>(found[i]) == nullptr) continue;
    for (const auto& [child, object] : objects_) {
      if (base_of(*object).parent == found[i]) found.push_back(child);
    }
  }
  return found;
}

const Database* Catalog::find_database(std::string_view name) const { return find<Database>({}, name); }
const Warehouse* Catalog::find_warehouse(std::string_view name) const { return find<Warehouse>({}, name); }
const Schema* Catalog::find_schema(ObjectId database, std::string_view name) const {
  return find<Schema>(database, name);
}

const Relation* Catalog::find_relation(ObjectId schema, std::string_view name, SessionId session) const {
  return find<Relation>(schema, name, session);
}

const Schema& Catalog::schema_of(const Object& object) const {
  const auto* schema = get<Schema>(object.parent);
  if (schema == nullptr) {
    throw compilation_error(errc::kNoSuchObject, fmt::format("The schema of '{}' no longer exists.", object.name));
  }
  return *schema;
}

const Database& Catalog::database_of(const Object& object) const { return *get<Database>(schema_of(object).parent); }

std::string Catalog::qualified_name(const Object& object) const {
  return fmt::format("{}.{}.{}", display_name(database_of(object).name), display_name(schema_of(object).name),
                     display_name(object.name));
}

void Catalog::put(AnyObject object) {
  const Object& base = base_of(object);
  const ObjectId id = base.id;
  if (base.dropped_on) {
    dropped_[id] = std::make_shared<const AnyObject>(std::move(object));
    return;
  }
  NameKey key = key_of(object);
  if (const auto holder = names_.find(key); holder != names_.end() && holder->second != id) {
    throw compilation_error(errc::kAlreadyExists, fmt::format("Object '{}' already exists.", display_name(base.name)));
  }
  if (base.parent != ObjectId{} && !objects_.contains(base.parent)) {
    throw compilation_error(errc::kNoSuchObject, fmt::format("The container of '{}' no longer exists.", base.name));
  }
  if (const auto old = objects_.find(id); old != objects_.end()) names_.erase(key_of(*old->second));
  names_[std::move(key)] = id;
  objects_[id] = std::make_shared<const AnyObject>(std::move(object));
}

void Catalog::erase(ObjectId id) {
  for (const ObjectId each : with_contents(id)) {
    names_.erase(key_of(*objects_.at(each)));
    objects_.erase(each);
  }
}

void Catalog::drop(ObjectId id, Instant now) {
  const std::vector<ObjectId> all = with_contents(id);
  if (all.empty() || retention_days(*objects_.at(id)) == 0) return erase(id);
  for (const ObjectId each : all) {
    AnyObject object = *objects_.at(each);
    Object& base = base_of(object);
    if (base.is_temporary()) continue;
    base.dropped_on = now;
    base.dropped_with = id;
    put(std::move(object));
  }
  erase(id);
}

void Catalog::restore(ObjectId id) {
  const auto went_with_it = [&](const auto& entry) { return base_of(*entry.second).dropped_with == id; };
  std::vector<AnyObject> objects;
  for (const auto& entry : dropped_) {
    if (went_with_it(entry)) objects.push_back(*entry.second);
  }
  std::erase_if(dropped_, went_with_it);
  // Containers come first among the kinds.
  std::ranges::stable_sort(objects, {}, &AnyObject::index);
  for (AnyObject& object : objects) {
    base_of(object).dropped_on.reset();
    base_of(object).dropped_with = {};
    put(std::move(object));
  }
}

void Catalog::rewind(ObjectId container, Instant time) {
  for (std::size_t restored = 1; restored > 0;) {
    for (const ObjectId id : with_contents(container)) {
      if (id != container && objects_.contains(id) && base_of(*objects_.at(id)).created_on > time) erase(id);
    }
    const std::vector<ObjectId> inside = with_contents(container);
    std::vector<ObjectId> gone;
    for (const auto& [id, object] : dropped_) {
      const Object& base = base_of(*object);
      const bool existed = base.created_on <= time && base.dropped_on > time;
      if (existed && base.dropped_with == id && std::ranges::count(inside, base.parent) > 0) gone.push_back(id);
    }
    for (const ObjectId id : gone) restore(id);
    restored = gone.size();
  }
}

void Catalog::inherit_retention() {
  const auto follow = [&](const auto& object, const auto& container) {
    const int offered = container.retention_days;
    const int inherited = object.transient || object.is_temporary() ? std::min(offered, 1) : offered;
    const int retention = object.sets_retention ? object.retention_days : inherited;
    const int extension = object.sets_extension ? object.max_extension_days : container.max_extension_days;
    if (retention == object.retention_days && extension == object.max_extension_days) return;
    auto changed = object;
    changed.retention_days = retention;
    changed.max_extension_days = extension;
    put(std::move(changed));
  };
  for (const Schema* schema : all<Schema>()) follow(*schema, *get<Database>(schema->parent));
  for (const Relation* relation : all<Relation>()) follow(*relation, schema_of(*relation));
}

Instant Catalog::kept_until(const Object& dropped) const {
  return dropped.dropped_on.value_or(Instant()) + std::chrono::days(retention_days(*dropped_.at(dropped.dropped_with)));
}

void Catalog::forget_expired(Instant now) {
  std::vector<ObjectId> expired;
  for (const auto& [id, object] : dropped_) {
    if (kept_until(base_of(*object)) <= now) expired.push_back(id);
  }
  for (const ObjectId id : expired) dropped_.erase(id);
}

std::string display_name(std::string_view name) {
  const auto starts = [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; };
  const auto continues = [&](char c) { return starts(c) || (c >= '0' && c <= '9') || c == '$'; };
  if (!name.empty() && starts(name.front()) && std::ranges::all_of(name, continues)) return std::string(name);
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace firn::catalog
