#include "runtime/indexes/sequence.h"

#include <algorithm>

namespace firn::runtime {
namespace {

constexpr std::int64_t kRowsOfBlock = 256;

}  // namespace

class SegmentSequence::Reader final : public SortedRows {
 public:
  Reader(SegmentSequence& sequence, const IdSet& gone) : sequence_(sequence), gone_(gone) {}

  [[nodiscard]] std::int64_t size() const override { return sequence_.starts_.back(); }

  [[nodiscard]] StringRef key(std::int64_t position) const override {
    const auto [segment, row] = locate(position);
    return segment->sort_key(row);
  }

  [[nodiscard]] std::int64_t word(std::size_t column, std::int64_t position) const override {
    const auto [segment, row] = locate(position);
    return segment->word(column, row);
  }

  // A table that is used as a queue has all its removed rows at one end, and each lookup would pass them again.
  std::int64_t next_live(std::int64_t position, std::int64_t step, std::int64_t stop) override {
    for (std::int64_t passed = 0; position * step < stop * step; position += step) {
      const std::int64_t block = position / kRowsOfBlock;
      const std::int64_t last = (block * kRowsOfBlock) + (step > 0 ? kRowsOfBlock - 1 : 0);
      if (sequence_.is_block_removed_[block]) {
        position = last;
      } else if (!gone_.contains(word(IndexShape::kIdColumn, position))) {
        break;
      } else if (++passed >= kRowsOfBlock && position == last) {
        sequence_.is_block_removed_[block] = true;
      }
    }
    return position;
  }

  void read(std::size_t column, std::span<const std::uint32_t> positions, ColumnVector& to) const override {
    Rows rows;
    for (auto position = positions.begin(); position != positions.end();) {
      const Segment* segment = locate(*position).first;
      rows.clear();
      for (; position != positions.end() && locate(*position).first == segment; ++position)
        rows.push_back(locate(*position).second);
      segment->read(column, rows, to);
    }
  }

 private:
  [[nodiscard]] std::pair<const Segment*, std::uint32_t> locate(std::int64_t position) const {
    const std::vector<std::int64_t>& starts = sequence_.starts_;
    if (position < starts[last_] || position >= starts[last_ + 1])
      last_ = static_cast<std::size_t>(std::ranges::upper_bound(starts, position) - starts.begin()) - 1;
    return {&sequence_.segments_[last_], static_cast<std::uint32_t>(position - starts[last_])};
  }

  SegmentSequence& sequence_;
  IdSet::Reader gone_;
  /// The segment that was read last, which most often has the next row too.
  mutable std::size_t last_ = 0;
};

std::vector<SegmentSequence> SegmentSequence::of(std::vector<Segment> segments) {
  const auto last_key = [](const Segment& segment) { return segment.sort_key(segment.rows() - 1); };
  std::ranges::sort(segments, {}, [&](const Segment& each) { return std::pair(each.sort_key(0), last_key(each)); });
  std::vector<SegmentSequence> sequences;
  for (const Segment& segment : segments) {
    auto sequence = std::ranges::find_if(
        sequences, [&](const SegmentSequence& each) { return last_key(each.segments_.back()) <= segment.sort_key(0); });
    if (sequence == sequences.end()) sequence = sequences.emplace(sequence);
    sequence->segments_.push_back(segment);
    sequence->starts_.push_back(sequence->starts_.back() + segment.rows());
    sequence->is_block_removed_.resize((sequence->starts_.back() / kRowsOfBlock) + 1);
  }
  return sequences;
}

std::unique_ptr<SortedRows> SegmentSequence::rows(const IdSet& gone) { return std::make_unique<Reader>(*this, gone); }

}  // namespace firn::runtime
