#pragma once

#include <bitset>
#include <cstdint>
#include <unordered_map>

#include "columns/column_vector.h"

namespace firn {

/// A set of row ids. Those of a table lie close together, so it is a bitmap in pages. Any number of threads may read
/// it.
class IdSet {
 public:
  /// Returns whether all the ids were new, and different from each other.
  bool insert(const Words& ids);
  [[nodiscard]] bool is_empty() const { return pages_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return pages_.size() * sizeof(Page); }

  /// Tests ids one after another, which is quickest if they come in order. The set must not change meanwhile.
  class Reader;

 private:
  static constexpr unsigned kPageBits = 14;
  static constexpr std::int64_t kInPage = (std::int64_t{1} << kPageBits) - 1;
  using Page = std::bitset<kInPage + 1>;

  std::unordered_map<std::int64_t, Page> pages_;
};

class IdSet::Reader {
 public:
  explicit Reader(const IdSet& set) : set_(set) {}

  bool contains(std::int64_t id) {
    if (id >> kPageBits != number_) {
      number_ = id >> kPageBits;
      const auto found = set_.pages_.find(number_);
      page_ = found == set_.pages_.end() ? nullptr : &found->second;
    }
    return page_ != nullptr && (*page_)[static_cast<std::size_t>(id & kInPage)];
  }

 private:
  const IdSet& set_;
  std::int64_t number_ = -1;
  const Page* page_ = nullptr;
};

}  // namespace firn
