#pragma once

#include "execution/environment.h"
#include "execution/statement_context.h"

// CREATE ... CLONE.
namespace firn::objects {

/// Runs CREATE ... CLONE for any kind of object.
execution::Result create_clone(const execution::StatementContext& ctx, const sql::Create& create);

/// One statement's copy of an object and of all that is in it. The descriptors' `clone` functions are given this.
class Clone {
 public:
  Clone(const execution::StatementContext& ctx, storage::Statement& statement, const sql::Create& create);

  /// Makes the copies, and returns each after its container. They are not yet in the catalog.
  std::vector<catalog::AnyObject> copy();

  [[nodiscard]] const execution::StatementContext& ctx() const { return ctx_; }
  [[nodiscard]] storage::Statement& statement() const { return statement_; }
  [[nodiscard]] const sql::Create& create() const { return create_; }
  /// Whether this source is the object that the statement names, and not one inside it.
  [[nodiscard]] bool is_root(const catalog::Object& source) const { return source.id == root_; }
  /// Whether the statement has AT or BEFORE.
  [[nodiscard]] bool is_of_the_past() const { return origin_.at.has_value(); }
  /// The instant as of which the sources are read.
  [[nodiscard]] Instant time() const { return time_; }
  /// The catalog as it was at that instant.
  [[nodiscard]] const catalog::Catalog& sources() const { return sources_; }
  /// The id of each copy, by that of its source.
  [[nodiscard]] const std::map<ObjectId, ObjectId>& copies() const { return copies_; }
  /// Returns the id of an object's copy, or its own id if it is not copied.
  [[nodiscard]] ObjectId copy_of(ObjectId id) const { return copies_.contains(id) ? copies_.at(id) : id; }
  /// Makes grants that refer to a database role which is being copied refer to its copy.
  void redirect_roles(std::vector<catalog::Grant>& grants) const;
  /// How many objects the roles see, but may not copy.
  [[nodiscard]] int left_out() const { return left_out_; }

  /// Writes the rows of `source`, with their commit times, to the target of `copy`.
  void copy_rows(storage::Target target, const catalog::Relation& copy, const catalog::Relation& source);
  /// Applies the statement's TRANSIENT and its options to the copy, if the source is the root.
  template <class Kind, class Apply>
  void apply_options(Kind& copy, const catalog::Object& source, const Apply& apply) const {
    if (!is_root(source)) return;
    copy.transient = copy.transient || create_.transient;
    if (copy.transient) copy.retention_days = std::min(copy.retention_days, 1);
    for (const sql::Option& option : create_.options) apply(copy, option);
  }
  /// Throws if the source is the root, and the statement has options.
  void refuse_options(const catalog::Object& source) const;

 private:
  void rewind();
  [[nodiscard]] std::string copy_of_role(const std::string& key) const;
  [[nodiscard]] bool keeps_owner(const catalog::Object& source) const;
  [[nodiscard]] bool may_copy(const catalog::AnyObject& any) const;
  [[nodiscard]] catalog::AnyObject copy_one(const catalog::AnyObject& source);

  const execution::StatementContext& ctx_;
  storage::Statement& statement_;
  const sql::Create& create_;
  const sql::Origin& origin_;
  bind::Names names_;
  execution::StatementEnvironment environment_;
  Instant time_;
  catalog::Catalog sources_;
  ObjectId root_;
  std::map<ObjectId, ObjectId> copies_;
  int left_out_ = 0;
};

// These are for descriptors.
bool may_copy_with_usage(const catalog::Access& access, const catalog::AnyObject& object);
bool only_owner_may_copy(const catalog::Access& access, const catalog::AnyObject& object);
void clone_unchanged(Clone& clone, catalog::AnyObject& copy, const catalog::AnyObject& source);

}  // namespace firn::objects
