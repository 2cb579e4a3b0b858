#include "runtime/indexes/walk.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "columns/capacity.h"
#include "runtime/indexes/sort_keys.h"

namespace firn::runtime {
namespace {

struct Place {
  std::uint32_t part, position;

  auto operator<=>(const Place&) const = default;
};
using Places = std::vector<Place>;

/// Returns the first position whose key is no less than `bound`.
std::int64_t lower_bound_in(const SortedRows& rows, std::string_view bound) {
  const auto is_before = [&](std::int64_t position) { return rows.key(position).view() < bound; };
  // Most changes are at one end, and so lie outside most parts.
  if (rows.size() == 0 || !is_before(0)) return 0;
  if (is_before(rows.size() - 1)) return rows.size();
  std::int64_t before = 0;
  std::int64_t after = rows.size() - 1;
  while (after - before > 1) {
    const std::int64_t middle = std::midpoint(before, after);
    (is_before(middle) ? before : after) = middle;
  }
  return after;
}

/// Joins the spans that overlap, so that no row is visited twice.
std::vector<KeySpan> disjoint(std::vector<KeySpan> spans) {
  std::ranges::sort(spans);
  std::vector<KeySpan> joined;
  for (KeySpan& span : spans) {
    if (joined.empty() || joined.back().high < span.low) {
      joined.push_back(std::move(span));
    } else if (joined.back().high < span.high) {
      joined.back().high = std::move(span.high);
    }
  }
  return joined;
}

class Walker {
 public:
  Walker(const Walk& walk, const WantedSpans& wanted) : walk_(walk), wanted_(wanted) {}

  RowBlock run() {
    std::vector<KeySpan> counted;
    for (const KeySpan& span : wanted_.spans) (span.count == KeySpan::kAll ? whole_ : counted).push_back(span);
    std::ranges::sort(counted);
    counted.erase(std::ranges::unique(counted).begin(), counted.end());
    // A filter may drop rows, so a span that comes out short is read again for more.
    for (std::size_t factor = 1; !counted.empty(); factor *= 4) counted = take_counted(std::move(counted), factor);
    for (const Overlap& overlap : wanted_.overlaps) add_spans(overlap);
    for (const KeySpan& span : disjoint(std::move(whole_))) add_from_parts(span, KeySpan::kAll, found_);
    std::ranges::sort(found_);
    found_.erase(std::ranges::unique(found_).begin(), found_.end());
    return read(found_);
  }

 private:
  [[nodiscard]] StringRef key_at(Place place) const { return walk_.parts[place.part]->key(place.position); }

  /// Adds up to `limit` of the span's rows from each part.
  void add_from_parts(const KeySpan& span, std::size_t limit, Places& places) const {
    const std::int64_t step = span.backward ? -1 : 1;
    for (std::uint32_t part = 0; part < walk_.parts.size(); ++part) {
      SortedRows& rows = *walk_.parts[part];
      const std::int64_t begin = lower_bound_in(rows, span.low);
      const std::int64_t end = begin == rows.size() ? begin : std::max(begin, lower_bound_in(rows, span.high));
      const std::int64_t stop = span.backward ? begin - 1 : end;
      std::int64_t position = span.backward ? end - 1 : begin;
      for (std::size_t taken = 0; taken < limit; position += step) {
        position = rows.next_live(position, step, stop);
        if (position * step >= stop * step) break;
        if (walk_.is_visible && !walk_.is_visible(part, position)) continue;
        places.push_back({part, static_cast<std::uint32_t>(position)});
        ++taken;
        if (places.size() > walk_.most_rows) throw OverCapacity();
      }
    }
  }

  /// Returns the span's first `limit` rows, in the order in which it runs.
  [[nodiscard]] Places first_rows(const KeySpan& span, std::size_t limit) const {
    Places places;
    add_from_parts(span, limit, places);
    if (!places.empty() && places.front().part != places.back().part) {
      std::ranges::stable_sort(places, [&](Place first, Place second) {
        return span.backward ? key_at(second) < key_at(first) : key_at(first) < key_at(second);
      });
    }
    places.resize(std::min(places.size(), limit));
    return places;
  }

  /// Reads `factor` times each span's count, and returns the spans for which that is too few.
  std::vector<KeySpan> take_counted(std::vector<KeySpan> spans, std::size_t factor) {
    Places places;
    std::vector<std::size_t> starts{0};
    for (const KeySpan& span : spans) {
      std::ranges::copy(first_rows(span, span.count * factor), std::back_inserter(places));
      starts.push_back(places.size());
      if (places.size() + found_.size() > walk_.most_rows) throw OverCapacity();
    }
    std::vector<bool> counts(places.size(), !wanted_.counted);
    for (const std::uint32_t row : wanted_.counted ? wanted_.counted(read(places)) : Rows()) counts[row] = true;

    std::vector<KeySpan> too_few;
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const std::size_t before = found_.size();
      for (std::size_t row = starts[i]; row < starts[i + 1] && found_.size() - before < spans[i].count; ++row) {
        if (counts[row]) found_.push_back(places[row]);
      }
      if (found_.size() - before == spans[i].count) {
        if (spans[i].with_ties) add_ties(found_.back());
      } else if (starts[i + 1] - starts[i] == spans[i].count * factor) {
        found_.resize(before);
        too_few.push_back(std::move(spans[i]));
      }
    }
    return too_few;
  }

  void add_ties(Place place) {
    const std::string key(key_at(place).view());
    whole_.push_back({key, key + kAfterAll});
  }

  /// Adds a span for each length class that has an interval.
  void add_spans(const Overlap& overlap) {
    KeySpan rest{overlap.prefix, overlap.prefix + static_cast<char>(kNoInterval)};
    for (Places next = first_rows(rest, 1); !next.empty(); next = first_rows(rest, 1)) {
      const char length = key_at(next.front()).view()[overlap.prefix.size()];
      KeySpan& span = whole_.emplace_back(KeySpan{overlap.prefix + length, overlap.prefix + length});
      rest.low = span.low + kAfterAll;
      append_term(span.low, earliest_start(overlap.least, static_cast<LengthClass>(length)));
      append_term(span.high, overlap.greatest);
      span.high += kAfterAll;
    }
  }

  [[nodiscard]] RowBlock read(const Places& places) const {
    std::vector<ColumnVector> values;
    values.reserve(walk_.types.size());
    for (const Type& type : walk_.types) values.push_back(blank(type, 0));
    Rows positions;
    for (auto place = places.begin(); place != places.end();) {
      const std::uint32_t part = place->part;
      positions.clear();
      for (; place != places.end() && place->part == part; ++place) positions.push_back(place->position);
      for (std::size_t i = 0; i < values.size(); ++i) walk_.parts[part]->read(walk_.columns[i], positions, values[i]);
    }
    RowBlock rows{places.size()};
    for (ColumnVector& column : values) rows.columns.push_back(share(std::move(column)));
    return rows;
  }

  const Walk& walk_;
  const WantedSpans& wanted_;
  /// The spans of which all rows are wanted.
  std::vector<KeySpan> whole_;
  Places found_;
};

}  // namespace

RowBlock Walk::find(const WantedSpans& wanted) const { return Walker(*this, wanted).run(); }

}  // namespace firn::runtime
