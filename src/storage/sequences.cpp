#include "storage/sequences.h"

#include <fmt/core.h>

#include <limits>

#include "types/decimal.h"
#include "types/value_text.h"

namespace firn::storage {
namespace {

constexpr const char* kKind = "sequence_counter";

bool fits(Int128 number) {
  return number >= std::numeric_limits<std::int64_t>::min() && number <= std::numeric_limits<std::int64_t>::max();
}

}  // namespace

std::int64_t Sequences::draw(const engine::CounterDraw& request) {
  const std::scoped_lock lock(mutex_);
  Counter& counter = counters_.try_emplace({request.owner, request.field}, Counter{request.start}).first->second;
  const Int128 first = counter.next;
  const Int128 last = first + (Int128{request.step} * (request.count - 1));
  if (!fits(first) || !fits(last)) throw Error(errc::kOutOfRange, "A sequence has run out of 64-bit numbers.");
  counter = {last + request.step, ++last_change_};
  return static_cast<std::int64_t>(first);
}

std::int64_t Sequences::next(const catalog::Sequence& sequence) const {
  const std::scoped_lock lock(mutex_);
  const auto found = counters_.find({sequence.id, {}});
  if (found == counters_.end()) return sequence.numbering.start;
  const Int128 next = found->second.next;
  return static_cast<std::int64_t>(fits(next) ? next : next - sequence.numbering.step);
}

void Sequences::copy(ObjectId source, ObjectId clone) {
  const std::scoped_lock lock(mutex_);
  for (auto each = counters_.lower_bound({source, {}}); each != counters_.end() && each->first.first == source;
       ++each) {
    counters_[{clone, each->first.second}] = {each->second.next, ++last_change_};
  }
}

std::vector<engine::Record> Sequences::restore(engine::Engine& engine, const catalog::Catalog& catalog) {
  const std::scoped_lock lock(mutex_);
  std::vector<engine::Record> removals;
  for (const engine::Record& record : engine.records(kKind)) {
    const ObjectId owner{std::stoll(record.key)};
    const FieldId field{std::stoi(record.key.substr(record.key.find('.') + 1))};
    if (catalog.objects().contains(owner) || catalog.dropped().contains(owner)) {
      counters_[{owner, field}] = {parse_digits(record.body.value_or(""), 0).value_or(0)};
    } else {
      removals.push_back({kKind, record.key});
    }
  }
  return removals;
}

bool Sequences::is_saved() const {
  const std::scoped_lock lock(mutex_);
  return last_saved_ == last_change_;
}

std::int64_t Sequences::add_unsaved(std::vector<engine::Record>& records) const {
  const std::scoped_lock lock(mutex_);
  if (last_saved_ == last_change_) return last_change_;
  for (const auto& [key, counter] : counters_) {
    if (counter.change <= last_saved_) continue;
    records.push_back({kKind, fmt::format("{}.{}", raw(key.first), raw(key.second)), number_text(counter.next)});
  }
  return last_change_;
}

void Sequences::saved(std::int64_t change) {
  const std::scoped_lock lock(mutex_);
  last_saved_ = change;
}

}  // namespace firn::storage
