#include "bind/accesses.h"

#include <algorithm>
#include <utility>

namespace firn::bind {
namespace {

AccessRecorder*& innermost_recorder() {
  thread_local AccessRecorder* recorder = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  return recorder;
}

/// Returns the relation's position among `objects`, to which it is added if need be.
std::size_t place_among(std::vector<AccessedObject>& objects, const catalog::Catalog& catalog,
                        const catalog::Relation& relation) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(objects, relation.id, &AccessedObject::id) - objects.begin());
  if (index == objects.size()) objects.push_back({relation.id, relation.kind(), catalog.qualified_name(relation)});
  return index;
}

void add_column(AccessedObject& object, AccessedColumn column) {
  const auto place = std::ranges::lower_bound(object.columns, column.id, {}, &AccessedColumn::id);
  if (place != object.columns.end() && place->id == column.id) {
    place->direct = place->direct || column.direct;
  } else {
    object.columns.insert(place, std::move(column));
  }
}

}  // namespace

AccessRecorder::AccessRecorder(std::string query_id)
    : query_id_(std::move(query_id)), outer_(std::exchange(innermost_recorder(), this)) {
  if (outer_ == nullptr) return;
  accesses_.parent_id = outer_->query_id_;
  accesses_.root_id = outer_->outer_ != nullptr ? outer_->accesses_.root_id : outer_->query_id_;
}

AccessRecorder::~AccessRecorder() { innermost_recorder() = outer_; }

AccessRecorder* AccessRecorder::current() { return innermost_recorder(); }

void AccessRecorder::read(const catalog::Catalog& catalog, const catalog::Relation& relation,
                          const NamedColumns& columns, bool direct) {
  const std::size_t object = place_among(accesses_.read, catalog, relation);
  if (direct) accesses_.read[object].direct = true;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    // A stream has no fields of its own, and a view's may be out of date.
    const bool is_field = i < relation.fields.size() && relation.fields[i].name == columns[i].name;
    const FieldId id = is_field ? relation.fields[i].id : static_cast<FieldId>(i + 1);
    if (!columns[i].hidden) unused_.emplace(columns[i].column.id, Readable{object, {id, columns[i].name, direct}});
  }
}

std::optional<Accesses> AccessRecorder::take() {
  if (accesses_.read.empty() && accesses_.written.empty()) return std::nullopt;
  unused_.clear();
  return std::move(accesses_);
}

void AccessRecorder::use(plan::ColumnId column) {
  while (auto found = unused_.extract(column))
    add_column(accesses_.read[found.mapped().object], std::move(found.mapped().column));
}

void AccessRecorder::write(const catalog::Catalog& catalog, const catalog::Relation& table,
                           std::span<const std::size_t> fields) {
  AccessedObject& object = accesses_.written[place_among(accesses_.written, catalog, table)];
  object.columns.reserve(fields.size());
  for (const std::size_t index : fields) add_column(object, {table.fields[index].id, table.fields[index].name});
}

}  // namespace firn::bind
