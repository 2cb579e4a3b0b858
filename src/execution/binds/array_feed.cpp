#include "execution/binds/array_feed.h"

#include <memory>

#include "plan/fed_rows.h"

namespace firn::execution {
namespace {

class ArrayFeed {
 public:
  ArrayFeed(const std::vector<DecodedArray>& arrays, std::size_t rows) : rows_(rows) {
    for (const auto& [array, decoder] : arrays) columns_.emplace_back(*array, decoder);
  }

  bool operator()(Row& row) {
    if (next_row_ == rows_) return false;
    auto value = row.begin();
    *value++ = Int128{next_row_++};
    for (auto& [reader, decoder] : columns_) set(*value++, reader.next(), decoder);
    return true;
  }

 private:
  static void set(Value& value, BindText text, const ArrayDecoder& decoder) {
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

  std::size_t rows_, next_row_ = 0;
  std::vector<std::pair<BindArray::Reader, ArrayDecoder>> columns_;
};

}  // namespace

plan::Feed::Next array_feed(const std::vector<DecodedArray>& arrays, std::size_t rows) {
  const auto feed = std::make_shared<ArrayFeed>(arrays, rows);
  return plan::reading_ahead([feed](Row& row) { return (*feed)(row); }, arrays.size() + 1);
}

}  // namespace firn::execution
