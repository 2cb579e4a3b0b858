#include "plan/fed_rows.h"

#include <future>

#include "plan/build.h"

namespace firn::plan {

namespace {

constexpr std::size_t kBlockBytes = std::size_t{2} << 20U;
/// A block's strings are used again for the next, unless they are longer than this.
constexpr std::size_t kLongestReused = 256;

class ReadAhead {
 public:
  ReadAhead(Feed::Next next, std::size_t width) : next_(std::move(next)), width_(width) {}

  bool next(Row& row) {
    if (taken_ == ready_.size() && !next_block()) return false;
    row.swap(ready_[taken_++]);
    return true;
  }

 private:
  bool next_block() {
    if (reading_.valid()) {
      reading_.get();
    } else {
      read_block();
    }
    ready_.swap(read_);
    taken_ = 0;
    if (!has_ended_) reading_ = std::async(std::launch::async, [this] { read_block(); });
    return !ready_.empty();
  }

  void read_block() {
    std::size_t count = 0;
    for (std::size_t bytes = 0; bytes < kBlockBytes && !has_ended_; count += has_ended_ ? 0 : 1) {
      Row& row = count < read_.size() ? read_[count] : read_.emplace_back();
      row.resize(width_);
      for (Value& value : row) {
        const auto* old = std::get_if<std::string>(&value);
        if (old != nullptr && old->capacity() > kLongestReused) value = {};
      }
      has_ended_ = !next_(row);
      for (const Value& value : row) {
        const auto* text = std::get_if<std::string>(&value);
        bytes += sizeof value + (text != nullptr ? text->size() : 0);
      }
    }
    read_.resize(count);
  }

  Feed::Next next_;
  std::size_t width_, taken_ = 0;
  bool has_ended_ = false;
  std::vector<Row> ready_, read_;
  /// This is the last member, so that its destructor waits for the thread before the others are destroyed.
  std::future<void> reading_;
};

}  // namespace

Feed::Next reading_ahead(Feed::Next next, std::size_t width) {
  return [rows = std::make_shared<ReadAhead>(std::move(next), width)](Row& row) { return rows->next(row); };
}

PlanRef fed_rows(Feed feed) {
  Columns columns;
  for (const Type& type : feed.types) columns.push_back(Column::fresh(type));
  return make(FileScan{{.format = FileSource::Format::Fed, .feed = std::make_shared<Feed>(std::move(feed))}}, columns);
}

ColumnBatch empty_batch(const std::vector<Type>& types) {
  ColumnBatch batch;
  for (const Type& type : types) batch.columns.push_back(ColumnVector::filled({}, type, 0));
  return batch;
}

PlanRef batch_rows(const std::shared_ptr<const ColumnBatch>& batch, const std::vector<Type>& types) {
  const auto open = [batch, types]() -> Feed::Next {
    return [batch, types, next = std::size_t{0}](Row& row) mutable {
      if (next == batch->rows()) return false;
      for (std::size_t i = 0; i < types.size(); ++i) row[i] = batch->columns[i].value(next, types[i]);
      ++next;
      return true;
    };
  };
  return fed_rows({types, open, batch});
}

std::shared_ptr<const ColumnBatch> batch_of(const Plan& plan) {
  const auto* scan = plan.as<FileScan>();
  return scan != nullptr && scan->source.feed ? scan->source.feed->batch : nullptr;
}

}  // namespace firn::plan
