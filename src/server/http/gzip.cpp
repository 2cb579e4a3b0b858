#include "server/http/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <memory>
#include <utility>

#include "base/strings.h"

namespace firn::server {
namespace {

constexpr int kGzipWindow = 16 + MAX_WBITS;
constexpr int kMemoryLevel = 8;

z_stream reading(std::string_view input) {
  return {.next_in = reinterpret_cast<const Bytef*>(input.data()), .avail_in = static_cast<uInt>(input.size())};
}

class Inflater {
 public:
  explicit Inflater(Pieces packed) : packed_(std::move(packed)) {
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  std::string_view next() {
    stream_.next_out = reinterpret_cast<Bytef*>(plain_.data());
    stream_.avail_out = static_cast<uInt>(plain_.size());
    while (status_ == Z_OK && stream_.avail_out > 0) {
      refill();
      status_ = inflate(&stream_, Z_NO_FLUSH);
    }
    if (status_ != Z_OK && (status_ != Z_STREAM_END || refill()))
      throw Refusal(400, "The request's body is not valid gzip.");
    return {plain_.data(), plain_.size() - stream_.avail_out};
  }

 private:
  /// Returns whether there is any input left.
  bool refill() {
    if (stream_.avail_in > 0) return true;
    const z_stream more = reading(packed_());
    stream_.next_in = more.next_in;
    stream_.avail_in = more.avail_in;
    return stream_.avail_in > 0;
  }

  Pieces packed_;
  z_stream stream_{};
  int status_ = Z_OK;
  std::array<char, std::size_t{16} << 10U> plain_{};
};

}  // namespace

bool is_gzipped(const HttpRequest& request) {
  const std::string encoding = ascii_lower(request.header("content-encoding"));
  if (encoding.empty() || encoding == "identity") return false;
  if (encoding != "gzip") throw Refusal(415, "The only Content-Encoding is gzip.");
  return true;
}

Pieces inflated(Pieces packed) {
  return [inflater = std::make_shared<Inflater>(std::move(packed))] { return inflater->next(); };
}

std::string gunzip(std::string_view packed, std::size_t limit) {
  Inflater inflater([&] { return std::exchange(packed, {}); });
  std::string plain;
  for (std::string_view piece = inflater.next(); !piece.empty(); piece = inflater.next()) {
    plain += piece;
    if (plain.size() > limit) break;
  }
  return plain;
}

std::string gzip(std::string_view plain) {
  z_stream stream = reading(plain);
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace firn::server
