#include <fmt/core.h>

#include "access/checks.h"
#include "base/overloaded.h"
#include "bind/query.h"
#include "execution/environment.h"
#include "execution/options.h"
#include "execution/stored_expressions.h"
#include "objects/schema_objects.h"
#include "sql/lexer.h"
#include "storage/sequences.h"

namespace firn::session {
namespace {

using catalog::AnyObject;
using catalog::Relation;
using catalog::RelationKind;
using sql::ObjectKind;

/// Copies an object and all that is in it, in one statement.
class Cloner {
 public:
  Cloner(const Run& run, storage::Statement& statement, const sql::Create& create)
      : run_(run),
        statement_(statement),
        create_(create),
        origin_(create.clone.value()),
        names_(run.state.names(statement.catalog(), "CLONE")),
        environment_(run.state, statement),
        time_(origin_.at ? bind::bind_instant(names_, environment_, *origin_.at) : statement.now()),
        sources_(statement.catalog()) {}

  /// The copies, each after its container.
  std::vector<AnyObject> copy() {
    const ObjectId root = object_of_kind(names_, origin_.name, create_.kind).id;
    if (origin_.at && is_container(create_.kind)) rewind(root);
    const catalog::Catalog& catalog = sources_;
    std::vector<ObjectId> sources = catalog.with_contents(root);
    std::erase_if(sources, [&](ObjectId id) {
      const catalog::Object& object = base_of(*catalog.objects().at(id));
      if (id == root || object.is_temporary()) return id != root;
      const bool hidden = !may_copy(object);
      left_out_ += hidden && names_.sees(object) ? 1 : 0;
      return hidden;
    });
    for (const ObjectId id : sources) copies_[id] = run_.store().new_object_id();

    std::vector<AnyObject> objects;
    for (const ObjectId id : sources) {
      AnyObject& object = objects.emplace_back(*catalog.objects().at(id));
      catalog::Object& base = base_of(object);
      base = {copies_.at(id), copy_of(base.parent), base.name, run_.state.context.role, base.comment, statement_.now()};
      if (id == root) {
        name_root(object);
      } else {
        // A copy that kept another role as its owner would lend that role's rights to whoever made it.
        const catalog::Object& original = base_of(*catalog.objects().at(id));
        if (names_.access().may_act_for(original.owner)) base.owner = original.owner;
        base.grants = original.grants;
      }
      std::visit([&](auto& each) { complete(each, id); }, object);
      run_.store().sequences().copy(id, base.id);
    }
    return objects;
  }

  /// The sources, and each one's copy.
  [[nodiscard]] const catalog::Catalog& sources() const { return sources_; }
  [[nodiscard]] const std::map<ObjectId, ObjectId>& copies() const { return copies_; }

  /// How many objects the role sees, but may not copy.
  [[nodiscard]] int left_out() const { return left_out_; }

 private:
  void rewind(ObjectId container) {
    const auto* schema = sources_.get<catalog::Schema>(container);
    const int days =
        schema != nullptr ? schema->retention_days : sources_.get<catalog::Database>(container)->retention_days;
    if (time_ < base_of(*sources_.objects().at(container)).created_on ||
        time_ < statement_.now() - std::chrono::days(days)) {
      throw Error(errc::kHistoryExpired,
                  fmt::format("Time travel data is not available for {}. The requested time is either beyond the "
                              "allowed time travel period or before the object creation time.",
                              origin_.name.last()));
    }
    sources_.rewind(container, time_);
  }

  /// What is not copied along stays shared.
  [[nodiscard]] ObjectId copy_of(ObjectId id) const { return copies_.contains(id) ? copies_.at(id) : id; }

  [[nodiscard]] bool may_copy(const catalog::Object& object) const {
    const catalog::Access& access = names_.access();
    const auto* schema = sources_.get<catalog::Schema>(object.parent);
    if (schema != nullptr && !access.allows(*schema, catalog::kUsage)) return false;
    if (access.owns(object)) return true;
    // The grants on a dropped object can no longer be revoked, so only its owner gets it back.
    if (!statement_.catalog().objects().contains(object.id)) return false;
    // The owner of a copy reads its definition, and keeps its URL.
    if (const auto* relation = sources_.get<Relation>(object.id)) {
      return !relation->secure && access.allows(object, "SELECT") &&
             (relation->kind != RelationKind::DynamicTable || access.allows(object, "MONITOR"));
    }
    if (const auto* function = sources_.get<catalog::Function>(object.id))
      return access.allows(object, catalog::kUsage) &&
             std::ranges::none_of(function->overloads, &catalog::Overload::secure);
    if (const auto* stage = sources_.get<catalog::Stage>(object.id)) {
      return stage->url.empty() ? access.allows(object, "READ")
                                : access.allows(object, catalog::kUsage) && access.has_role(catalog::kSysAdmin);
    }
    return access.allows(object, catalog::kUsage);
  }

  void name_root(AnyObject& object) {
    catalog::Object& base = base_of(object);
    base.name = create_.kind == ObjectKind::Database ? bind::simple_name(create_.name) : create_.name.last();
    if (create_.kind == ObjectKind::Schema) base.parent = names_.database(bind::container_of(create_.name)).id;
    if (!is_container(create_.kind)) base.parent = names_.schema_for(create_.name).id;
    if (create_.temporary) base.session = run_.state.id;
    give_first_grants(run_, statement_.catalog(), create_, base);
    const auto set_options = [&](auto& stored) {
      stored.transient = stored.transient || create_.transient;
      if (stored.transient) stored.retention_days = std::min(stored.retention_days, 1);
      for (const sql::Option& option : create_.options) apply_option(stored, option);
    };
    std::visit(Overloaded{[&](catalog::Database& database) { set_options(database); },
                          [&](catalog::Schema& schema) { set_options(schema); },
                          [&](Relation& relation) {
                            if (create_.kind == ObjectKind::Table) make_plain(relation);
                            set_options(relation);
                          },
                          [&](const auto& /*other*/) {
                            if (create_.options.empty()) return;
                            throw sql::unsupported(fmt::format("CLONE with {}", create_.options.front().name),
                                                   create_.options.front().location);
                          }},
               object);
  }

  static void make_plain(Relation& table) {
    table.kind = RelationKind::Table;
    table.definition = {};
    table.dynamic = {};
  }

  template <class Other>
  void complete(Other& /*object*/, ObjectId /*source*/) {}

  void complete(catalog::Stage& stage, ObjectId /*source*/) {
    if (stage.url.empty() && create_.kind == ObjectKind::Stage) throw sql::unsupported("CLONE of an internal stage");
  }

  void complete(catalog::Task& task, ObjectId /*source*/) {
    for (ObjectId& earlier : task.after) earlier = copy_of(earlier);
    task.finalizes = copy_of(task.finalizes);
    task.started = task.suspended_by_errors = false;
    task.resumed_on = task.suspended_on = std::nullopt;
  }

  void complete(Relation& relation, ObjectId source_id) {
    const Relation& source = *sources_.get<Relation>(source_id);
    if (relation.kind == RelationKind::Stream) return complete_stream(relation, source);
    if (!relation.has_rows()) return;
    storage::Target target = storage::Target::of(relation);
    if (relation.kind == RelationKind::DynamicTable) {
      target.data_timestamp = complete_dynamic_table(relation, source);
      if (!target.data_timestamp) return;
    }
    statement_.replace(target,
                       bind::bind_origin(run_.state.names(sources_, "CLONE"), environment_, source, origin_.at));
  }

  void complete_stream(Relation& stream, const Relation& source) {
    catalog::StreamSettings& settings = stream.stream;
    const StreamState state = state_of_stream(run_.store(), statement_.catalog(), source);
    const bool on_copy = copies_.contains(settings.source);
    settings.source = copy_of(settings.source);
    for (ObjectId& table : settings.base_tables) table = copy_of(table);
    std::ranges::sort(settings.base_tables);
    settings.show_initial_rows = settings.show_initial_rows && !state.consumed && !on_copy;
    // A copied table has no history, so a stream on it starts with the commit.
    settings.start = state.offset;
    if (on_copy) statement_.move_offset(stream, std::nullopt);
  }

  /// Returns the data timestamp of the rows to copy, unless it has none.
  std::optional<Instant> complete_dynamic_table(Relation& table, const Relation& source) {
    catalog::DynamicSettings& settings = table.dynamic;
    if (!is_container(create_.kind)) {
      settle_scheduler(settings, create_.options);
      run_.dynamic_tables().check_clone(source.id, settings);
    }
    settings.is_clone = true;
    settings.suspended = catalog::SuspendReason::Cloned;
    settings.suspended_on = statement_.now();
    settings.resumed_on.reset();
    // Asked first: if no version has come since, the rows are those of this refresh.
    const std::optional<Instant> refreshed = run_.dynamic_tables().status(source.id).data_timestamp;
    const auto version = run_.store().ledger().version_at(source.id, time_);
    if (!version) return std::nullopt;
    const bool is_latest = !origin_.at && !run_.store().ledger().version_after(source.id, time_);
    const Instant latest = std::min(refreshed.value_or(time_), time_);
    const Instant data_timestamp = is_latest ? std::max(latest, version->data_timestamp.value_or(latest))
                                             : version->data_timestamp.value_or(latest);
    run_.dynamic_tables().note_clone(statement_, table.id, data_timestamp);
    return data_timestamp;
  }

  const Run& run_;
  storage::Statement& statement_;
  const sql::Create& create_;
  const sql::Origin& origin_;
  bind::Names names_;
  SessionEnvironment environment_;
  Instant time_;
  /// The catalog as it was then.
  catalog::Catalog sources_;
  std::map<ObjectId, ObjectId> copies_;
  int left_out_ = 0;
};

}  // namespace

Result create_clone(const Run& run, const sql::Create& create) {
  if (create.kind == ObjectKind::View || create.kind == ObjectKind::Warehouse || create.kind == ObjectKind::Function ||
      create.kind == ObjectKind::Role || create.kind == ObjectKind::User || create.kind == ObjectKind::Integration) {
    throw sql::unsupported(fmt::format("CREATE {} ... CLONE", sql::keyword_of(create.kind)), create.name.location);
  }
  const catalog::CatalogRef before = run.store().catalog();
  const bind::Names names = run.state.names(*before, "CLONE");
  const catalog::Object* holder =
      is_missing(names, create.name, create.kind) ? nullptr : &object_of_kind(names, create.name, create.kind);
  if (holder != nullptr && holder->is_temporary() != create.temporary) holder = nullptr;
  if (holder != nullptr && create.if_not_exists) return already_exists(holder->name);
  const ObjectId replaced = holder != nullptr && create.or_replace ? holder->id : ObjectId{};

  int left_out = 0;
  storage::Transaction transaction(run.store());
  for (const ObjectId table : tables_in(*before, replaced)) lock(run, transaction, table, storage::LockMode::Exclusive);
  transaction.run_and_commit(run.watch, [&](storage::Statement& statement) {
    const auto cloner = std::make_shared<Cloner>(run, statement, create);
    statement.edit_catalog([&, cloner, objects = cloner->copy()](catalog::Catalog& catalog) {
      catalog.drop(replaced, run.store().now());
      for (const AnyObject& object : objects) catalog.put(object);
      redirect_defaults(cloner->sources(), catalog, cloner->copies());
    });
    left_out = cloner->left_out();
  });
  if (is_container(create.kind)) execute(run, sql::Use{create.kind, create.name});
  if (left_out == 0) return created(create.kind, create.name.last());
  return status(fmt::format("{} successfully created, without {} of the objects, which the role may not read.",
                            create.name.last(), left_out));
}

}  // namespace firn::session
