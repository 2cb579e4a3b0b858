#include "runtime/indexes/run.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "runtime/budgets.h"
#include "runtime/indexes/sort_keys.h"

namespace firn::runtime {
namespace {

namespace fs = std::filesystem;

/// A file of another version is built again. Raise this with any change to segments or to key words.
constexpr std::uint32_t kFileVersion = 2;
constexpr std::size_t kRowsOfSegment = 61'440;
constexpr std::size_t kMostBytesInMemory = std::size_t{2} << 20U;
/// Looking fewer words up takes less time than it does to wake a thread.
constexpr std::size_t kFewestSharedWords = 2048;

template <class Items>
void put_all(ByteWriter& out, const Items& items) {
  out.put(std::uint64_t{items.size()});
  for (const auto& item : items) out.put(item);
}

template <class Item>
std::vector<Item> get_all(ByteReader& in) {
  std::vector<Item> items(in.get<std::uint64_t>());
  for (Item& item : items) item = in.get<Item>();
  return items;
}

/// A term of a key, as a file has it. The file of a computed key is never opened again, and has none.
struct StoredTerm {
  FieldId field;
  bool sorts, descending, nulls_first, unused;
};

std::vector<StoredTerm> stored_terms(const IndexKey& key) {
  std::vector<StoredTerm> terms;
  if (key.is_computed()) return terms;
  for (const plan::ExprRef& term : key.equal) terms.push_back({field_of(term).value()});
  for (const auto& term : key.order)
    terms.push_back({field_of(term.value).value(), true, term.descending, term.nulls_first});
  return terms;
}

IndexKey key_of(const std::vector<StoredTerm>& terms, bool is_ordered, const std::map<FieldId, Type>& fields) {
  IndexKey key{.is_ordered = is_ordered};
  for (const StoredTerm& term : terms) {
    const plan::ExprRef value = plan::ref(key_column(term.field, fields.at(term.field)));
    if (term.sorts) {
      key.order.push_back({value, term.descending, term.nulls_first});
    } else {
      key.equal.push_back(value);
    }
  }
  return key;
}

/// Returns the order in which an index keeps some rows, from their key words and their last column.
Rows index_order(const IndexShape& shape, const Words& words, const ColumnVector& last) {
  return shape.key.is_ordered ? sorted_rows(std::get<Strings>(last.values)) : sorted_rows(words);
}

template <class Values>
bool continues_order(const Values& earlier, const Values& later) {
  return (earlier.empty() || earlier.back() <= later.front()) && std::is_sorted(later.begin(), later.end());
}

}  // namespace

// A file ends with its directory, and then the place where that starts.
std::string IndexRun::directory() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.put(kFileVersion);
  out.put(state_.storage);
  out.put(state_.snapshot.highest);
  put_all(out, state_.snapshot.excluded);
  put_all(out, stored_terms(shape_.key));
  out.put(shape_.key.is_ordered);
  out.put(rows_);
  put_all(out, parts_);
  for (const auto& [field, type] : shape_.fields) {
    out.put(field);
    for (const int part : {static_cast<int>(type.kind), type.precision, type.scale, type.length}) out.put(part);
  }
  return bytes;
}

IndexRun IndexRun::open(const fs::path& path) {
  const File file(path, File::Mode::Read);
  const std::uint64_t size = file.size();
  if (size < sizeof size) throw DamagedIndex();
  IndexRun run({}, {});
  run.file_ = path;
  run.mapping_ = file.map(false);
  std::string_view rest(run.mapping_.get(), size);
  rest.remove_prefix(std::min(size, load<std::uint64_t>(rest.data() + size - sizeof size)));
  const std::optional<std::string_view> directory = take_checked(rest);
  if (!directory) throw DamagedIndex();
  ByteReader in(*directory);
  if (in.get<std::uint32_t>() != kFileVersion) throw DamagedIndex();
  run.state_.storage = in.get<StorageId>();
  run.state_.snapshot.highest = in.get<Stamp>();
  run.state_.snapshot.excluded = get_all<Stamp>(in);
  const auto terms = get_all<StoredTerm>(in);
  const bool is_ordered = in.get<bool>();
  run.rows_ = in.get<std::uint64_t>();
  run.parts_ = get_all<Part>(in);
  while (!in.is_done()) {
    Type& type = run.shape_.fields[in.get<FieldId>()];
    type.kind = static_cast<TypeKind>(in.get<int>());
    for (int* part : {&type.precision, &type.scale, &type.length}) *part = in.get<int>();
  }
  run.shape_.key = key_of(terms, is_ordered, run.shape_.fields);
  run.shape_.name = run.shape_.key.name();
  run.is_unchecked_ = std::vector<std::atomic<bool>>(run.parts_.size());
  for (std::atomic<bool>& flag : run.is_unchecked_) flag = true;
  return run;
}

IndexRun IndexRun::pack(plan::TableState state, IndexShape shape, const RowBlock& rows) {
  IndexRun run(std::move(state), std::move(shape));
  const Words words = run.shape_.words_of(rows);
  const Rows order = index_order(run.shape_, words, *rows.columns.back());
  std::vector<const ColumnVector*> columns;
  for (const ColumnVectorRef& column : rows.columns) columns.push_back(column.get());
  const std::size_t half = (rows.rows / kRowsOfSegment) + 1;
  run.segments_->resize(2 * half);
  run.parts_.resize(2 * half);
  const auto pack_from = [&](std::size_t first) {
    for (std::size_t i = first; i < first + half; ++i) {
      const std::span part(order.data() + (i * rows.rows / (2 * half)),
                           order.data() + ((i + 1) * rows.rows / (2 * half)));
      const std::string& segment = (*run.segments_)[i] = pack_segment(words, columns, part);
      run.parts_[i] = {i, segment.size(), 0, words[part.front()], words[part.back()]};
    }
  };
  run_both([&] { pack_from(0); }, [&] { pack_from(half); });
  run.rows_ = rows.rows;
  for (const Part& part : run.parts_) run.heap_bytes_ += part.size;
  return run;
}

Segment IndexRun::segment(std::size_t number) {
  const Part& part = parts_[number];
  if (!mapping_) return Segment((*segments_)[part.offset]);
  const std::string_view bytes(mapping_.get() + part.offset, part.size);
  if (!is_unchecked_.empty() && is_unchecked_[number]) {
    if (hash_bytes(bytes) != part.checksum) throw DamagedIndex();
    is_unchecked_[number] = false;
  }
  return Segment(bytes);
}

RowBlock IndexRun::find_in_parts(std::span<const std::int64_t> words, const IdSet& gone, const WordSearch& search) {
  const std::vector<std::size_t>& columns = search.columns;
  const std::vector<Type> types = shape_.types();
  std::vector<ColumnVector> values;
  values.reserve(columns.size());
  for (const std::size_t column : columns) {
    std::visit([&](auto& all) { all.reserve(words.size()); }, values.emplace_back(blank(types[column], 0)).values);
  }
  RowBlock found;
  Rows rows;
  for (std::size_t number = 0; number < parts_.size(); ++number) {
    const Part& part = parts_[number];
    if (part.greatest < words.front() || part.least > words.back()) continue;
    const auto first = std::ranges::lower_bound(words, part.least);
    if (*first > part.greatest) continue;
    const Segment stored = segment(number);
    rows.clear();
    const bool first_only = search.one_per_key && stored.has_plain_words(*search.one_per_key);
    stored.find({first, std::upper_bound(first, words.end(), part.greatest)}, gone, first_only,
                search.most_rows - found.rows, rows);
    found.rows += rows.size();
    if (found.rows > search.most_rows) throw OverCapacity();
    for (std::size_t i = 0; i < columns.size(); ++i) stored.read(columns[i], rows, values[i]);
  }
  for (ColumnVector& column : values) found.columns.push_back(share(std::move(column)));
  return found;
}

void IndexRun::find(const Words& words, const IdSet& gone, const WordSearch& search, std::vector<RowBlock>& found) {
  const std::span all(words);
  if (all.size() < kFewestSharedWords) return found.push_back(find_in_parts(all, gone, search));
  RowBlock second;
  run_both([&] { found.push_back(find_in_parts(all.first(all.size() / 2), gone, search)); },
           [&] { second = find_in_parts(all.subspan(all.size() / 2), gone, search); });
  found.push_back(std::move(second));
}

void IndexRun::add_sorted_rows(const IdSet& gone, SortedParts& parts) {
  if (sequences_.empty()) {
    std::vector<Segment> segments;
    segments.reserve(parts_.size());
    for (std::size_t number = 0; number < parts_.size(); ++number) segments.push_back(segment(number));
    sequences_ = SegmentSequence::of(std::move(segments));
  }
  for (SegmentSequence& sequence : sequences_) parts.push_back(sequence.rows(gone));
}

void IndexRun::read_all(const IdSet& gone, const engine::ChunkSink& sink) {
  for (std::size_t number = 0; number < parts_.size(); ++number) {
    const Segment stored = segment(number);
    const Rows rows = stored.live_rows(gone);
    std::vector<ColumnVector> columns;
    for (const Type& type : shape_.types()) {
      const std::size_t column = columns.size();
      stored.read(column, rows, columns.emplace_back(blank(type, 0)));
    }
    if (!rows.empty()) sink(std::move(columns), rows.size());
  }
}

RunBuilder::RunBuilder(plan::TableState state, IndexShape shape, fs::path file, std::size_t buffer_bytes)
    : run_(std::move(state), std::move(shape)), path_(std::move(file)), buffer_bytes_(buffer_bytes) {}

RunBuilder::~RunBuilder() {
  std::error_code removed_at_next_opening;
  if (file_) fs::remove(path_, removed_at_next_opening);
}

void RunBuilder::add(std::vector<ColumnVector> columns, std::size_t rows) {
  std::unique_lock lock(mutex_);
  Batch& batch = batches_[std::this_thread::get_id()];
  lock.unlock();
  RowBlock chunk{rows};
  for (ColumnVector& column : columns) chunk.columns.push_back(share(std::move(column)));
  StringArena sort_keys;
  chunk = run_.shape().with_sort_keys(run_.shape().admitted(chunk), sort_keys);
  if (chunk.rows == 0) return;
  const Words words = run_.shape().words_of(chunk);
  if (batch.columns.empty()) {
    for (const Type& type : run_.shape().types()) batch.columns.push_back(blank(type, 0));
  }
  batch.is_sorted =
      batch.is_sorted && (run_.shape().key.is_ordered ? continues_order(std::get<Strings>(batch.columns.back().values),
                                                                        std::get<Strings>(chunk.columns.back()->values))
                                                      : continues_order(batch.words, words));
  batch.words.insert(batch.words.end(), words.begin(), words.end());
  std::size_t bytes = batch.words.size() * sizeof(std::int64_t);
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    batch.columns[i].append(*chunk.columns[i], &batch.strings);
    bytes += batch.columns[i].bytes();
  }
  // Rows that come in order need not wait for others.
  if ((batch.is_sorted && batch.words.size() >= kRowsOfSegment) || bytes + batch.strings.used_bytes() >= buffer_bytes_)
    flush(batch);
}

void RunBuilder::flush(Batch& batch) {
  if (batch.words.empty()) return;
  const Rows order = index_order(run_.shape(), batch.words, batch.columns.back());
  std::vector<const ColumnVector*> columns;
  for (const ColumnVector& column : batch.columns) columns.push_back(&column);
  for (std::span rest(order); !rest.empty();) {
    const auto rows = rest.first(rest.size() < 2 * kRowsOfSegment ? rest.size() : kRowsOfSegment);
    rest = rest.subspan(rows.size());
    std::string segment = pack_segment(batch.words, columns, rows);
    const IndexRun::Part part{0, segment.size(), hash_bytes(segment), batch.words[rows.front()],
                              batch.words[rows.back()]};
    store(std::move(segment), part, rows.size());
  }
  batch.words.clear();
  for (ColumnVector& column : batch.columns) column.clear();
  batch.strings = {};
  batch.is_sorted = true;
}

void RunBuilder::store(std::string segment, IndexRun::Part part, std::size_t rows) {
  std::unique_lock lock(mutex_);
  part.offset = std::exchange(size_, size_ + segment.size());
  run_.parts_.push_back(part);
  run_.rows_ += rows;
  if (size_ <= kMostBytesInMemory) return run_.segments_->push_back(std::move(segment));
  if (!file_) {
    std::error_code reported_by_the_file;
    fs::create_directories(path_.parent_path(), reported_by_the_file);
    file_.emplace(path_, File::Mode::Replace);
    for (std::size_t i = 0; i < run_.segments_->size(); ++i)
      file_->write_at(run_.parts_[i].offset, (*run_.segments_)[i]);
    run_.segments_->clear();
  }
  const File& file = *file_;
  lock.unlock();
  file.write_at(part.offset, segment);
}

IndexRun RunBuilder::finish() {
  for (auto& [thread, batch] : batches_) flush(batch);
  batches_.clear();
  for (std::size_t i = 0; i < run_.segments_->size(); ++i) run_.parts_[i].offset = i;
  std::ranges::stable_sort(run_.parts_, {}, &IndexRun::Part::least);
  if (!file_) {
    run_.heap_bytes_ = size_;
    return std::move(run_);
  }
  std::string end;
  put_checked(end, run_.directory());
  ByteWriter(end).put(size_);
  file_->write_at(size_, end);
  run_.mapping_ = file_->map(true);
  run_.file_ = path_;
  file_.reset();
  return std::move(run_);
}

}  // namespace firn::runtime
