#include "runtime/indexes/segment.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <span>

#include "base/bytes.h"
#include "base/overloaded.h"

namespace firn::runtime {

// The bytes are the header, the lanes, the columns, the directory, the rows and the heap of long strings.
struct Segment::Header {
  std::uint32_t lanes, columns;
  /// A word's bucket in the directory is its distance from the least, shifted right by this much.
  std::uint32_t shift, buckets;
  /// The bytes of one row.
  std::uint64_t stride;
  std::uint64_t rows_offset, heap_offset;
};

struct Segment::Lane {
  std::uint64_t base, mask;
  std::uint32_t byte, bit;
};

struct Segment::Column {
  /// Wide words take two lanes, for their halves. A short string lies in one, above its size. Any other has one for its
  /// place in the heap, and one for its size.
  // NOLINTNEXTLINE(performance-enum-size): the struct must have no padding.
  enum class Form : std::uint32_t { Words, WideWords, ShortStrings, Strings };

  Form form;
  std::uint32_t lane;
  /// This is zero, which is the lane of the key words, if no row is NULL.
  std::uint32_t null_lane;
};

namespace {

using Form = Segment::Column::Form;

constexpr std::size_t kLongestShort = 7;
constexpr unsigned kSizeBits = 3;
constexpr std::size_t kRowsOfBucket = 4;
/// A lane of more bits might not lie within the eight bytes that one load reads.
constexpr int kMostUnalignedBits = 57;

class Packer {
 public:
  Packer(const Words& words, std::span<const std::uint32_t> rows) : rows_(rows) {
    add_lane([&](std::uint32_t row) { return words[row]; });
  }

  void add(const ColumnVector& column) {
    const auto lane = static_cast<std::uint32_t>(lanes_.size());
    const Form form = std::visit([&](const auto& values) { return add_values(values); }, column.values);
    const bool has_nulls = !column.nulls.empty();
    columns_.push_back({form, lane, has_nulls ? static_cast<std::uint32_t>(lanes_.size()) : 0});
    if (has_nulls) add_lane([&](std::uint32_t row) { return column.nulls[row]; });
  }

  std::string finish() {
    Segment::Header header{static_cast<std::uint32_t>(lanes_.size()), static_cast<std::uint32_t>(columns_.size())};
    const Rows directory = make_directory(header);
    header.stride = (bits_ + 7) / 8;
    header.rows_offset = sizeof header + (lanes_.size() * sizeof(Segment::Lane)) +
                         (columns_.size() * sizeof(Segment::Column)) + (directory.size() * sizeof(std::uint32_t));
    // A load of eight bytes may start in the last row.
    header.heap_offset = header.rows_offset + (header.stride * rows_.size()) + (2 * sizeof(std::uint64_t));
    std::string bytes;
    bytes.reserve(header.heap_offset + heap_.size() + sizeof(std::uint64_t));
    ByteWriter out(bytes);
    out.put(header);
    for (const Segment::Lane& lane : lanes_) out.put(lane);
    for (const Segment::Column& column : columns_) out.put(column);
    bytes.append(reinterpret_cast<const char*>(directory.data()), directory.size() * sizeof(std::uint32_t));
    pack_rows(out.extend(header.heap_offset - header.rows_offset));
    bytes += heap_;
    bytes.resize((bytes.size() + 7) / 8 * 8);
    return bytes;
  }

 private:
  Form add_values(const Words& values) {
    add_lane([&](std::uint32_t row) { return values[row]; });
    return Form::Words;
  }

  Form add_values(const WideWords& values) {
    add_lane([&](std::uint32_t row) { return values[row]; });
    add_lane([&](std::uint32_t row) { return values[row] >> 64; });
    return Form::WideWords;
  }

  Form add_values(const Strings& texts) {
    if (std::ranges::all_of(rows_, [&](std::uint32_t row) { return texts[row].size <= kLongestShort; })) {
      add_lane([&](std::uint32_t row) {
        return (load<std::uint64_t>(texts[row].bytes.data()) << kSizeBits) | texts[row].size;
      });
      return Form::ShortStrings;
    }
    add_lane([&](std::uint32_t row) { return heap_.append(texts[row].view()).size() - texts[row].size; });
    add_lane([&](std::uint32_t row) { return texts[row].size; });
    return Form::Strings;
  }

  template <class ValueOf>
  void add_lane(const ValueOf& value_of) {
    Words values(rows_.size());
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<std::int64_t>(value_of(rows_[i]));
      least = std::min(least, values[i]);
      greatest = std::max(greatest, values[i]);
    }
    // A key of one number is its own word, and is not stored twice.
    if (!lanes_.empty() && values == words()) return lanes_.push_back(lanes_.front());
    const auto base = static_cast<std::uint64_t>(least);
    auto width = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(greatest) - base));
    if (width > kMostUnalignedBits) {
      bits_ = (bits_ + 7) / 8 * 8;
      width = 64;
    }
    lanes_.push_back({base, width == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width) - 1, bits_ / 8, bits_ % 8});
    bits_ += width;
    if (width > 0 || packed_.empty()) packed_.emplace_back(lanes_.back(), std::move(values));
  }

  [[nodiscard]] const Words& words() const { return packed_.front().second; }

  Rows make_directory(Segment::Header& header) const {
    const std::uint64_t base = lanes_.front().base;
    const std::uint64_t span = static_cast<std::uint64_t>(words().back()) - base;
    header.shift = std::min<std::uint32_t>(63, std::bit_width(span / ((rows_.size() / kRowsOfBucket) + 1)));
    header.buckets = static_cast<std::uint32_t>(span >> header.shift) + 1;
    Rows starts(header.buckets + 1, 0);
    for (const std::int64_t word : words()) ++starts[((static_cast<std::uint64_t>(word) - base) >> header.shift) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
  }

  /// Lanes that fit in one word are put together first, so that each row is stored once for all of them.
  void pack_rows(char* to) const {
    const std::size_t stride = (bits_ + 7) / 8;
    Buffer<std::uint64_t> chunk(rows_.size());
    for (auto lane = packed_.begin(); lane != packed_.end();) {
      const bool is_first = lane == packed_.begin();
      const std::uint32_t byte = lane->first.byte;
      const auto shift_of = [&](const Segment::Lane& each) { return (8 * (each.byte - byte)) + each.bit; };
      std::ranges::fill(chunk, 0);
      for (; lane != packed_.end() && shift_of(lane->first) + std::bit_width(lane->first.mask) <= 64; ++lane) {
        const std::uint64_t base = lane->first.base;
        const unsigned shift = shift_of(lane->first);
        const Words& values = lane->second;
        for (std::size_t i = 0; i < chunk.size(); ++i)
          chunk[i] |= (static_cast<std::uint64_t>(values[i]) - base) << shift;
      }
      for (std::size_t i = 0; i < chunk.size(); ++i) {
        char* place = to + (i * stride) + byte;
        // The first chunk overwrites only zeros, and what later rows write again.
        const std::uint64_t bits = is_first ? chunk[i] : chunk[i] | load<std::uint64_t>(place);
        std::memcpy(place, &bits, sizeof bits);
      }
    }
  }

  std::span<const std::uint32_t> rows_;
  std::vector<Segment::Lane> lanes_;
  std::vector<Segment::Column> columns_;
  /// The lanes that take room, with their values.
  std::vector<std::pair<Segment::Lane, Words>> packed_;
  std::uint32_t bits_ = 0;
  std::string heap_;
};

}  // namespace

std::string pack_segment(const Words& words, const std::vector<const ColumnVector*>& columns,
                         std::span<const std::uint32_t> rows) {
  Packer packer(words, rows);
  for (const ColumnVector* column : columns) packer.add(*column);
  return packer.finish();
}

Segment::Segment(std::string_view bytes)
    : header_(reinterpret_cast<const Header*>(bytes.data())),
      lanes_(reinterpret_cast<const Lane*>(header_ + 1)),
      columns_(reinterpret_cast<const Column*>(lanes_ + header_->lanes)),
      directory_(reinterpret_cast<const std::uint32_t*>(columns_ + header_->columns)),
      rows_(bytes.data() + header_->rows_offset),
      heap_(bytes.data() + header_->heap_offset) {}

inline std::int64_t Segment::value(const Lane& lane, std::uint32_t row) const {
  const auto bits = load<std::uint64_t>(rows_ + (row * header_->stride) + lane.byte);
  return static_cast<std::int64_t>(lane.base + ((bits >> lane.bit) & lane.mask));
}

inline StringRef Segment::text(const Column& stored, std::uint32_t row) const {
  const auto bits = static_cast<std::uint64_t>(value(lanes_[stored.lane], row));
  if (stored.form == Form::Strings)
    return StringRef::of({heap_ + bits, static_cast<std::size_t>(value(lanes_[stored.lane + 1], row))});
  const std::uint64_t bytes = bits >> kSizeBits;
  return std::bit_cast<StringRef>(std::array{(bits & kLongestShort) | (bytes << 32U), bytes >> 32U});
}

std::uint32_t Segment::rows() const { return directory_[header_->buckets]; }

std::int64_t Segment::word(std::size_t column, std::uint32_t row) const {
  return value(lanes_[columns_[column].lane], row);
}

StringRef Segment::sort_key(std::uint32_t row) const { return text(columns_[header_->columns - 1], row); }

bool Segment::has_plain_words(std::size_t column) const {
  return columns_[column].form == Form::Words && columns_[column].null_lane == 0;
}

void Segment::find(std::span<const std::int64_t> words, const IdSet& gone, bool first_only, std::size_t most,
                   Rows& rows) const {
  const Lane word_lane = lanes_[0];
  const Lane id_lane = lanes_[columns_[IndexShape::kIdColumn].lane];
  const auto bucket_of = [&](std::size_t i) {
    return directory_ + ((static_cast<std::uint64_t>(words[i]) - word_lane.base) >> header_->shift);
  };
  IdSet::Reader is_gone(gone);
  // The directory is fetched twice as far ahead as the rows to which it leads.
  for (std::size_t i = 0; i < std::min(2 * kLookAhead, words.size()); ++i) __builtin_prefetch(bucket_of(i));
  for (std::size_t i = 0; i < std::min(kLookAhead, words.size()); ++i)
    __builtin_prefetch(rows_ + (*bucket_of(i) * header_->stride));
  for (std::size_t i = 0; i < words.size() && rows.size() <= most; ++i) {
    if (i + (2 * kLookAhead) < words.size()) __builtin_prefetch(bucket_of(i + (2 * kLookAhead)));
    if (i + kLookAhead < words.size()) __builtin_prefetch(rows_ + (*bucket_of(i + kLookAhead) * header_->stride));
    std::uint32_t row = bucket_of(i)[0];
    const std::uint32_t end = bucket_of(i)[1];
    for (std::uint32_t count = end - row; count > 0;) {
      const std::uint32_t half = count / 2;
      const bool is_before = value(word_lane, row + half) < words[i];
      row += is_before ? half + 1 : 0;
      count = is_before ? count - half - 1 : half;
    }
    for (; row < end && value(word_lane, row) == words[i]; ++row) {
      if (is_gone.contains(value(id_lane, row))) continue;
      rows.push_back(row);
      if (first_only) break;
    }
  }
}

Rows Segment::live_rows(const IdSet& gone) const {
  const Lane id_lane = lanes_[columns_[IndexShape::kIdColumn].lane];
  IdSet::Reader is_gone(gone);
  Rows rows;
  for (std::uint32_t row = 0; row < directory_[header_->buckets]; ++row) {
    if (!is_gone.contains(value(id_lane, row))) rows.push_back(row);
  }
  return rows;
}

void Segment::read(std::size_t column, std::span<const std::uint32_t> rows, ColumnVector& to) const {
  const Column& stored = columns_[column];
  const Lane first = lanes_[stored.lane];
  const std::size_t start = to.size();
  if (stored.form == Form::WideWords) to.widen();
  const auto append = [&](auto& values, const auto& value_of) {
    values.resize(start + rows.size());
    std::ranges::transform(rows, values.begin() + static_cast<std::ptrdiff_t>(start), value_of);
  };
  const auto wide_at = [&](std::uint32_t row) -> Int128 {
    if (stored.form == Form::Words) return value(first, row);
    return (Int128{value(lanes_[stored.lane + 1], row)} << 64) | static_cast<std::uint64_t>(value(first, row));
  };
  const auto text_at = [&](std::uint32_t row) { return text(stored, row); };
  std::visit(
      Overloaded{[&](Words& values) { append(values, [&](std::uint32_t row) { return value(first, row); }); },
                 [&](WideWords& values) { append(values, wide_at); }, [&](Strings& texts) { append(texts, text_at); }},
      to.values);
  if (stored.null_lane == 0 && to.nulls.empty()) return;
  to.nulls.resize(start, 0);
  for (const std::uint32_t row : rows)
    to.nulls.push_back(stored.null_lane != 0 && value(lanes_[stored.null_lane], row) != 0 ? 1 : 0);
}

}  // namespace firn::runtime
