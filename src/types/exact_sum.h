#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace firn {

/// A sum of FLOATs, or of their products, with no rounding. It is therefore the same in whatever order its terms come,
/// and a term can be taken out again. It is a binary fixed-point number with as many digits as its terms span.
class ExactSum {
 public:
  /// The value is the digits, least first, in base 2^32, times 2^(32 * `lowest`). Zero has no digits.
  struct Value {
    bool is_negative = false;
    std::int32_t lowest = 0;
    std::vector<std::uint32_t> digits;
  };

  /// Adds the product of up to four finite factors, or subtracts it.
  void add(std::initializer_list<double> factors, bool subtracts = false);
  void add(const ExactSum& other, bool subtracts = false);

  [[nodiscard]] Value value() const;
  /// Returns the nearest FLOAT.
  [[nodiscard]] double rounded() const;

  /// Equal sums are written alike.
  void write(ByteWriter& out) const;
  static ExactSum read(ByteReader& in);

 private:
  /// Most sums span no more digits than this, and then need no allocation.
  static constexpr std::int32_t kInlineCells = 5;

  [[nodiscard]] std::int64_t* cells() { return size_ > kInlineCells ? many_.data() : few_.data(); }
  [[nodiscard]] const std::int64_t* cells() const { return size_ > kInlineCells ? many_.data() : few_.data(); }
  /// Makes room for so many digits from `lowest` on, and for this many more additions to each. Returns the first's
  /// cell.
  std::int64_t* reach(std::int32_t lowest, std::int32_t count, std::int64_t additions);
  void add(const Value& value);

  /// A cell is a signed sum of digits, whose carries are put off.
  std::array<std::int64_t, kInlineCells> few_{};
  std::vector<std::int64_t> many_;
  std::int32_t lowest_ = 0;
  std::int32_t size_ = 0;
  std::int64_t additions_ = 0;
};

}  // namespace firn
