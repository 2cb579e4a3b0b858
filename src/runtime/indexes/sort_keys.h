// An ordered index sorts its rows by a sort key: bytes that compare as the values of its terms do, one term after
// another.
#pragma once

#include <string>

#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// No term starts with this byte. So some terms followed by it come after every key that starts with those terms.
inline constexpr char kAfterAll = '\xff';

/// Appends one term. The values must come from `comparable` or `sortable`.
void append_term(std::string& key, const ColumnVector& values, std::size_t row, bool descending = false,
                 bool nulls_first = true);
void append_term(std::string& key, Int128 number);

/// Intervals are sorted by their length class, and then by their start. One that holds a point therefore starts no
/// further before that than its class allows. The class takes one byte.
using LengthClass = std::uint8_t;
/// This is the class of an interval that has a NULL at either end, and so holds nothing.
inline constexpr LengthClass kNoInterval = 0xfe;
LengthClass length_class(Int128 start, Int128 end);
/// Returns the least start of an interval of this class that reaches `point`.
Int128 earliest_start(Int128 point, LengthClass length);

/// Returns the rows in the order of their sort keys.
Rows sorted_rows(const Strings& keys);

}  // namespace firn::runtime
