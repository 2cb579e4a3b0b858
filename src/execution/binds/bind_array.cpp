#include "execution/binds/bind_array.h"

#include <algorithm>

#include "execution/result_pages.h"

namespace firn::execution {
namespace {

/// A statement holds a page of each of its arrays at once, and may have thousands, so pages start small. They grow with
/// their array, because each costs a visit to the file.
std::size_t page_bytes(const ResultPages* pages) {
  constexpr std::size_t kSmallest = std::size_t{32} << 10U;
  constexpr std::size_t kLargest = std::size_t{256} << 10U;
  constexpr std::size_t kArrayBytesPerPageByte = 32;
  return std::clamp(pages != nullptr ? pages->bytes() / kArrayBytesPerPageByte : 0, kSmallest, kLargest);
}

BindText text_at(const ColumnBatch& batch, std::size_t row) {
  const ColumnVector& cells = batch.columns.front();
  return cells.is_null(row) ? std::nullopt : BindText(cells.text(row));
}

}  // namespace

void BindArray::add(BindText text) {
  if (text) {
    tail_.columns.front().add_text(*text, tail_.strings);
  } else {
    tail_.columns.front().add_null();
    has_null_ = true;
  }
  ++size_;
  // Measuring the page costs as much as adding a short value, so after one of those it is done only now and then.
  constexpr std::size_t kShort = 64;
  if (size_ % kShort != 0 && text.value_or("").size() <= kShort) return;
  if (tail_.bytes() >= page_bytes(pages_.get())) spill();
}

void BindArray::spill() {
  if (folder_.empty() || tail_.rows() == 0) return;
  if (!pages_) pages_ = std::make_shared<ResultPages>(folder_, 1);
  pages_->add(tail_);
  tail_ = {std::vector<ColumnVector>(1)};
}

bool BindArray::is_constant() const {
  if (has_null_) return all_of([](std::string_view /*text*/) { return false; });
  std::optional<std::string> first;
  return all_of([&](std::string_view text) {
    if (!first) first = text;
    return text == *first;
  });
}

BindText BindArray::Reader::next() {
  if (row_in_page_ == page_.rows()) {
    const ResultPages* pages = array_->pages_.get();
    if (pages == nullptr || pages_read_ == pages->pages().size()) return text_at(array_->tail_, row_in_tail_++);
    page_ = pages->read(pages_read_++);
    row_in_page_ = 0;
  }
  return text_at(page_, row_in_page_++);
}

}  // namespace firn::execution
