#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <variant>

#include "catalog/objects.h"

namespace firn::catalog {

/// A Catalog holds every object that exists at one moment. Copies share their objects, so a change is made to a copy
/// and then published. Pointers stay valid for as long as any catalog holds the object unchanged.
class Catalog {
 public:
  using Objects = std::map<ObjectId, std::shared_ptr<const AnyObject>>;

  /// Returns the object of this id and kind, or null.
  template <class Kind>
  [[nodiscard]] const Kind* get(ObjectId id) const {
    const auto found = objects_.find(id);
    return found == objects_.end() ? nullptr : std::get_if<Kind>(found->second.get());
  }
  template <class Kind>
  [[nodiscard]] const Kind* get_even_if_dropped(ObjectId id) const {
    const auto found = dropped_.find(id);
    return found == dropped_.end() ? get<Kind>(id) : std::get_if<Kind>(found->second.get());
  }

  /// Returns every object of a kind, oldest first. Other sessions' temporary tables are among them.
  template <class Kind>
  [[nodiscard]] std::vector<const Kind*> all() const {
    std::vector<const Kind*> found;
    for (const auto& [id, object] : objects_) {
      if (const auto* match = std::get_if<Kind>(object.get())) found.push_back(match);
    }
    return found;
  }
  [[nodiscard]] const Objects& objects() const { return objects_; }
  /// Returns the dropped objects that can still be restored. Look-ups by name do not see these.
  [[nodiscard]] const Objects& dropped() const { return dropped_; }
  /// Returns the object's id and those of everything in it, each after its container.
  [[nodiscard]] std::vector<ObjectId> with_contents(ObjectId id) const;

  /// Returns the session's temporary object of that name, else the permanent one, else null.
  template <class Kind>
  [[nodiscard]] const Kind* find(ObjectId parent, std::string_view name, SessionId session = {}) const {
    static const std::size_t kIndex = AnyObject(Kind{}).index();
    return get<Kind>(id_of(kIndex, parent, name, session));
  }

  [[nodiscard]] const Database* find_database(std::string_view name) const;
  [[nodiscard]] const Warehouse* find_warehouse(std::string_view name) const;
  [[nodiscard]] const Schema* find_schema(ObjectId database, std::string_view name) const;

  [[nodiscard]] const Relation* find_relation(ObjectId schema, std::string_view name, SessionId session = {}) const;

  // These three require an object that is in a schema.
  [[nodiscard]] const Schema& schema_of(const Object& object) const;
  [[nodiscard]] const Database& database_of(const Object& object) const;
  /// Returns `DB.SCHEMA.NAME`, each part in quotes if it needs them.
  [[nodiscard]] std::string qualified_name(const Object& object) const;

  /// Adds the object, among the dropped ones if `dropped_on` is set, or replaces the one with its id. Throws if another
  /// has its name, or its parent is gone.
  void put(AnyObject object);
  /// Removes the object and everything in it.
  void erase(ObjectId id);
  /// Does as `erase`, but keeps a table, view, schema or database among the dropped objects if it has a retention
  /// period.
  void drop(ObjectId id, Instant now);
  /// Puts back a dropped object and all that went with it. Throws as `put` does.
  void restore(ObjectId id);
  /// Forgets the objects in a container that are newer than `time`, and puts back those that were dropped since.
  void rewind(ObjectId container, Instant time);
  /// Makes each schema and table without a retention period of its own follow its container's.
  void inherit_retention();
  /// Returns the time until which a dropped object can be restored.
  [[nodiscard]] Instant kept_until(const Object& dropped) const;
  /// Forgets the dropped objects whose retention period has ended.
  void forget_expired(Instant now);

 private:
  using NameKey = std::tuple<std::size_t, ObjectId, std::string, SessionId>;
  static NameKey key_of(const AnyObject& object);
  [[nodiscard]] ObjectId id_of(std::size_t kind, ObjectId parent, std::string_view name, SessionId session) const;

  Objects objects_;
  Objects dropped_;
  std::map<NameKey, ObjectId> names_;
};

using CatalogRef = std::shared_ptr<const Catalog>;

/// Returns a stored name as a user would type it.
std::string display_name(std::string_view name);

}  // namespace firn::catalog
