#include "execution/binds/bind_array.h"

#include "execution/result_pages.h"

namespace firn::execution {
namespace {

/// A statement holds a page of each of its arrays at once, and may have thousands.
constexpr std::size_t kArrayPageBytes = std::size_t{32} << 10U;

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
  if (tail_.bytes() >= kArrayPageBytes) spill();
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
