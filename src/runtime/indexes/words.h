#pragma once

#include <vector>

#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// An unordered index finds rows by a 64-bit key word. That is the key itself if it is one number or time, so that keys
/// which are close stay close, and otherwise a hash. Different keys may share a word. Each key must come from
/// `comparable`.
Words key_words(const std::vector<ColumnVectorRef>& keys, std::size_t rows);

/// What is asked of an unordered index.
struct WantedWords {
  /// These are in order.
  Words words;
  /// If this is set, any one row of a key serves as well as all of them. The key is then one field, a number or a date.
  bool one_serves = false;
};

/// Returns the rows in the order of their words, and those with one word in the order they have.
Rows sorted_rows(const Words& words);
/// Returns the words in order, each once.
Words sorted_distinct(Words words);

}  // namespace firn::runtime
