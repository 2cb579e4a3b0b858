#include "runtime/indexes/base.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "runtime/budgets.h"

namespace firn::runtime {
namespace {

namespace fs = std::filesystem;

/// A file of another version is built again. Raise this with any change to segments or to key words.
constexpr std::uint32_t kFileVersion = 1;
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

}  // namespace

// A file ends with its directory, and then the place where that starts.
std::string IndexBase::directory() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.put(kFileVersion);
  out.put(state_.storage);
  out.put(state_.snapshot.highest);
  put_all(out, state_.snapshot.excluded);
  put_all(out, shape_.key);
  out.put(rows_);
  put_all(out, parts_);
  for (const auto& [field, type] : shape_.fields) {
    out.put(field);
    for (const int part : {static_cast<int>(type.kind), type.precision, type.scale, type.length}) out.put(part);
  }
  return bytes;
}

IndexBase IndexBase::open(const fs::path& path) {
  const File file(path, File::Mode::Read);
  const std::uint64_t size = file.size();
  if (size < sizeof size) throw DamagedIndex();
  IndexBase base({}, {});
  base.file_ = path;
  base.bytes_ = file.map(false);
  std::string_view rest(base.bytes_.get(), size);
  rest.remove_prefix(std::min(size, load<std::uint64_t>(rest.data() + size - sizeof size)));
  const std::optional<std::string_view> directory = take_checked(rest);
  if (!directory) throw DamagedIndex();
  ByteReader in(*directory);
  if (in.get<std::uint32_t>() != kFileVersion) throw DamagedIndex();
  base.state_.storage = in.get<StorageId>();
  base.state_.snapshot.highest = in.get<Stamp>();
  base.state_.snapshot.excluded = get_all<Stamp>(in);
  base.shape_.key = get_all<FieldId>(in);
  base.rows_ = in.get<std::uint64_t>();
  base.parts_ = get_all<Part>(in);
  while (!in.is_done()) {
    Type& type = base.shape_.fields[in.get<FieldId>()];
    type.kind = static_cast<TypeKind>(in.get<int>());
    for (int* part : {&type.precision, &type.scale, &type.length}) *part = in.get<int>();
  }
  base.is_unchecked_ = std::vector<std::atomic<bool>>(base.parts_.size());
  for (std::atomic<bool>& flag : base.is_unchecked_) flag = true;
  return base;
}

Segment IndexBase::segment(std::size_t number) {
  const Part& part = parts_[number];
  const std::string_view bytes(bytes_.get() + part.offset, part.size);
  if (!is_unchecked_.empty() && is_unchecked_[number]) {
    if (hash_bytes(bytes) != part.checksum) throw DamagedIndex();
    is_unchecked_[number] = false;
  }
  return Segment(bytes);
}

RowBlock IndexBase::find_in_parts(std::span<const std::int64_t> words, const IdSet& gone,
                                  const std::vector<std::size_t>& columns, std::size_t most_rows) {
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
    stored.find({first, std::upper_bound(first, words.end(), part.greatest)}, gone, most_rows - found.rows, rows);
    found.rows += rows.size();
    if (found.rows > most_rows) throw OverCapacity();
    for (std::size_t i = 0; i < columns.size(); ++i) stored.read(columns[i], rows, values[i]);
  }
  for (ColumnVector& column : values) found.columns.push_back(share(std::move(column)));
  return found;
}

void IndexBase::find(const Words& words, const IdSet& gone, const std::vector<std::size_t>& columns,
                     std::size_t most_rows, std::vector<RowBlock>& found) {
  const std::span all(words);
  if (all.size() < kFewestSharedWords) return found.push_back(find_in_parts(all, gone, columns, most_rows));
  RowBlock second;
  run_both([&] { found.push_back(find_in_parts(all.first(all.size() / 2), gone, columns, most_rows)); },
           [&] { second = find_in_parts(all.subspan(all.size() / 2), gone, columns, most_rows); });
  found.push_back(std::move(second));
}

IndexBuilder::IndexBuilder(plan::TableState state, IndexShape shape, fs::path file, std::size_t buffer_bytes)
    : base_(std::move(state), std::move(shape)), path_(std::move(file)), buffer_bytes_(buffer_bytes) {}

IndexBuilder::~IndexBuilder() {
  std::error_code removed_at_next_opening;
  if (file_) fs::remove(path_, removed_at_next_opening);
}

void IndexBuilder::add(std::vector<ColumnVector> columns, std::size_t rows) {
  std::unique_lock lock(mutex_);
  Run& run = runs_[std::this_thread::get_id()];
  lock.unlock();
  RowBlock chunk{rows};
  for (ColumnVector& column : columns) chunk.columns.push_back(share(std::move(column)));
  const Words words = base_.shape().words_of(chunk);
  run.is_sorted =
      run.is_sorted && (run.words.empty() || run.words.back() <= words.front()) && std::ranges::is_sorted(words);
  run.words.insert(run.words.end(), words.begin(), words.end());
  if (run.columns.empty()) {
    for (const Type& type : base_.shape().types()) run.columns.push_back(blank(type, 0));
  }
  std::size_t bytes = run.words.size() * sizeof(std::int64_t);
  for (std::size_t i = 0; i < run.columns.size(); ++i) {
    run.columns[i].append(*chunk.columns[i], &run.strings);
    bytes += run.columns[i].bytes();
  }
  // Rows that come in order need not wait for others.
  if ((run.is_sorted && run.words.size() >= kRowsOfSegment) || bytes + run.strings.used_bytes() >= buffer_bytes_)
    flush(run);
}

void IndexBuilder::flush(Run& run) {
  const Rows order = sorted_rows(run.words);
  for (std::span rest(order); !rest.empty();) {
    const auto rows = rest.first(rest.size() < 2 * kRowsOfSegment ? rest.size() : kRowsOfSegment);
    rest = rest.subspan(rows.size());
    const std::string segment = pack_segment(run.words, run.columns, rows);
    store(segment, {0, segment.size(), hash_bytes(segment), run.words[rows.front()], run.words[rows.back()]},
          rows.size());
  }
  run.words.clear();
  for (ColumnVector& column : run.columns) column.clear();
  run.strings = {};
  run.is_sorted = true;
}

void IndexBuilder::store(std::string_view segment, IndexBase::Part part, std::size_t rows) {
  std::unique_lock lock(mutex_);
  part.offset = std::exchange(size_, size_ + segment.size());
  base_.parts_.push_back(part);
  base_.rows_ += rows;
  if (size_ <= kMostBytesInMemory) return void(in_memory_ += segment);
  if (!file_) {
    std::error_code reported_by_the_file;
    fs::create_directories(path_.parent_path(), reported_by_the_file);
    file_.emplace(path_, File::Mode::Replace).write_at(0, std::exchange(in_memory_, {}));
  }
  const File& file = *file_;
  lock.unlock();
  file.write_at(part.offset, segment);
}

IndexBase IndexBuilder::finish() {
  for (auto& [thread, run] : runs_) flush(run);
  runs_.clear();
  std::ranges::stable_sort(base_.parts_, {}, &IndexBase::Part::least);
  if (!file_) {
    const auto bytes = std::make_shared<const std::string>(std::move(in_memory_));
    base_.bytes_ = {bytes, bytes->data()};
    base_.heap_bytes_ = bytes->capacity();
    return std::move(base_);
  }
  std::string end;
  put_checked(end, base_.directory());
  ByteWriter(end).put(size_);
  file_->write_at(size_, end);
  base_.bytes_ = file_->map(true);
  base_.file_ = path_;
  file_.reset();
  return std::move(base_);
}

}  // namespace firn::runtime
