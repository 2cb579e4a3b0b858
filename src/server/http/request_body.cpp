#include "server/http/request_body.h"

#include <fstream>
#include <utility>

#include "base/error.h"
#include "files/folder.h"
#include "server/http/gzip.h"

namespace firn::server {
namespace {

constexpr std::size_t kMostBytesInMemory = std::size_t{1} << 20U;

/// Stores a body as it was sent. Only a large body goes to a file.
class StoredBody final : public BodySink {
 public:
  StoredBody(std::filesystem::path folder, bool gzipped) : folder_(std::move(folder)), gzipped_(gzipped) {}

  void write(std::string_view bytes) override {
    buffer_ += bytes;
    if (buffer_.size() > kMostBytesInMemory) spill();
  }

  void finish() override {
    if (!file_) return;
    spill();
    stream_.seekg(0);
  }

  [[nodiscard]] bool may_take_long() const override { return file_.has_value(); }

  Message read() {
    finish();
    const Pieces sent = [this] { return next_piece(); };
    return read_message(gzipped_ ? inflated(sent) : sent, folder_);
  }

 private:
  void spill() {
    if (!file_)
      stream_.open(file_.emplace(folder_).path(), std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc);
    if (!stream_.write(buffer_.data(), std::ssize(buffer_)).flush())
      throw Error(errc::kResource, "Cannot store the request. The disk may be full.");
    buffer_.clear();
  }

  std::string_view next_piece() {
    if (!file_) return std::exchange(is_read_, true) ? std::string_view() : buffer_;
    buffer_.resize(kMostBytesInMemory);
    stream_.read(buffer_.data(), std::ssize(buffer_));
    return {buffer_.data(), static_cast<std::size_t>(stream_.gcount())};
  }

  std::filesystem::path folder_;
  bool gzipped_;
  bool is_read_ = false;
  std::string buffer_;
  std::optional<files::WorkingFile> file_;
  std::fstream stream_;
};

}  // namespace

std::size_t admit_statement(HttpRequest& head, const std::filesystem::path& working_folder) {
  head.sink = std::make_shared<StoredBody>(working_folder, is_gzipped(head));
  return kMostMessageBytes;
}

Message read_statement(const HttpRequest& request) {
  auto* stored = dynamic_cast<StoredBody*>(request.sink.get());
  return stored != nullptr ? stored->read() : read_message(request.body);
}

}  // namespace firn::server
