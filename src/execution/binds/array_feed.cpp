#include "execution/binds/array_feed.h"

#include <future>
#include <memory>

namespace firn::execution {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{2} << 20U;
/// A block's strings are used again for the next, unless they are longer than this.
constexpr std::size_t kLongestReused = 256;

class ArrayFeed {
 public:
  ArrayFeed(const std::vector<DecodedArray>& arrays, std::size_t rows) : rows_(rows) {
    for (const auto& [array, decoder] : arrays) columns_.emplace_back(*array, decoder);
  }

  bool next(Row& row) {
    if (taken_ == ready_.size() && !next_block()) return false;
    row.swap(ready_[taken_++]);
    return true;
  }

 private:
  bool next_block() {
    if (decoding_.valid()) {
      decoding_.get();
    } else {
      decode_block();
    }
    ready_.swap(decoded_);
    taken_ = 0;
    if (next_row_ < rows_) decoding_ = std::async(std::launch::async, [this] { decode_block(); });
    return !ready_.empty();
  }

  void decode_block() {
    std::size_t count = 0;
    for (std::size_t bytes = 0; bytes < kBlockBytes && next_row_ < rows_; ++count) {
      Row& row = count < decoded_.size() ? decoded_[count] : decoded_.emplace_back();
      row.resize(columns_.size() + 1);
      auto value = row.begin();
      *value++ = Int128{next_row_++};
      for (auto& [reader, decoder] : columns_) {
        const BindText text = reader.next();
        bytes += text ? text->size() : 0;
        set(*value++, text, decoder);
      }
      bytes += row.size() * sizeof(Value);
    }
    decoded_.resize(count);
  }

  static void set(Value& value, BindText text, const ArrayDecoder& decoder) {
    auto* old = std::get_if<std::string>(&value);
    if (old != nullptr && old->capacity() > kLongestReused) value = {};
    if (!text) {
      value = {};
    } else if (decoder.decode) {
      value = decoder.decode(*text);
    } else if (auto* reused = std::get_if<std::string>(&value)) {
      reused->assign(*text);
    } else {
      value = std::string(*text);
    }
  }

  std::size_t rows_, next_row_ = 0, taken_ = 0;
  std::vector<std::pair<BindArray::Reader, ArrayDecoder>> columns_;
  std::vector<Row> ready_, decoded_;
  /// This is the last member, so that its destructor waits for the thread before the others are destroyed.
  std::future<void> decoding_;
};

}  // namespace

plan::Feed::Next array_feed(const std::vector<DecodedArray>& arrays, std::size_t rows) {
  return [feed = std::make_shared<ArrayFeed>(arrays, rows)](Row& row) { return feed->next(row); };
}

}  // namespace firn::execution
