#include "files/compression.h"

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <new>

namespace firn::files {
namespace {

using State = Codec::State;

/// Runs one step of zlib or libbz2, whose streams have the same members.
template <class Stream, class Step>
int step_stream(Stream& stream, std::string_view& input, std::span<char>& room, Step step) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<unsigned>(input.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(room.data());
  stream.avail_out = static_cast<unsigned>(room.size());
  const int result = step();
  input.remove_prefix(input.size() - stream.avail_in);
  room = room.last(stream.avail_out);
  return result;
}

class Inflater final : public Codec {
 public:
  explicit Inflater(bool gzip) {
    constexpr int kExpectGzipHeader = 16;
    if (inflateInit2(&stream_, gzip ? MAX_WBITS + kExpectGzipHeader : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() override { inflateEnd(&stream_); }

  State step(std::string_view& input, std::span<char>& room) override {
    const int result = step_stream(stream_, input, room, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (result == Z_STREAM_END) return State::Ended;
    return result == Z_OK || result == Z_BUF_ERROR ? State::Running : State::Failed;
  }

 private:
  z_stream stream_{};
};

class Bzip2Codec final : public Codec {
 public:
  explicit Bzip2Codec(bool compresses) : compresses_(compresses) {
    constexpr int kLargestBlocks = 9;
    const int result =
        compresses ? BZ2_bzCompressInit(&stream_, kLargestBlocks, 0, 0) : BZ2_bzDecompressInit(&stream_, 0, 0);
    if (result != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Codec() override { (compresses_ ? BZ2_bzCompressEnd : BZ2_bzDecompressEnd)(&stream_); }

  State step(std::string_view& input, std::span<char>& room) override {
    const int action = input.empty() ? BZ_FINISH : BZ_RUN;
    const int result = step_stream(stream_, input, room, [&] {
      return compresses_ ? BZ2_bzCompress(&stream_, action) : BZ2_bzDecompress(&stream_);
    });
    if (result == BZ_STREAM_END) return State::Ended;
    return result < 0 ? State::Failed : State::Running;
  }

 private:
  bz_stream stream_{};
  bool compresses_;
};

class ZstdCodec final : public Codec {
 public:
  explicit ZstdCodec(bool compresses)
      : compressor_(compresses ? ZSTD_createCCtx() : nullptr, ZSTD_freeCCtx),
        decompressor_(compresses ? nullptr : ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!compressor_ && !decompressor_) throw std::bad_alloc();
    if (compressor_) ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
  }

  State step(std::string_view& input, std::span<char>& room) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const bool may_end = !compressor_ || input.empty();
    const std::size_t left =
        compressor_ ? ZSTD_compressStream2(compressor_.get(), &to, &from, may_end ? ZSTD_e_end : ZSTD_e_continue)
                    : ZSTD_decompressStream(decompressor_.get(), &to, &from);
    input.remove_prefix(from.pos);
    room = room.subspan(to.pos);
    if (ZSTD_isError(left) != 0) return State::Failed;
    return left == 0 && may_end ? State::Ended : State::Running;
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor_;
};

}  // namespace

Compression compression_of(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Compression::Gzip;
  // The second mark is that of a skippable frame, with which parallel compressors begin.
  if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18")) return Compression::Zstd;
  if (!start.starts_with("BZh") || start.size() < 10) return Compression::None;
  // Text may begin with "BZh" too, so this looks for the mark of a first block, or of the end of an empty stream.
  const std::string_view mark = start.substr(4, 6);
  return mark == "1AY&SY" || mark == "\x17\x72\x45\x38\x50\x90" ? Compression::Bzip2 : Compression::None;
}

std::string_view compression_name(Compression compression) {
  constexpr auto kNames = std::to_array<std::string_view>({"none", "gzip", "zstd", "bzip2", "deflate"});
  return kNames.at(static_cast<std::size_t>(compression));
}

std::unique_ptr<Codec> make_decompressor(Compression compression) {
  if (compression == Compression::Zstd) return std::make_unique<ZstdCodec>(false);
  if (compression == Compression::Bzip2) return std::make_unique<Bzip2Codec>(false);
  return std::make_unique<Inflater>(compression == Compression::Gzip);
}

std::unique_ptr<Codec> make_compressor(Compression compression) {
  if (compression == Compression::Zstd) return std::make_unique<ZstdCodec>(true);
  return std::make_unique<Bzip2Codec>(true);
}

}  // namespace firn::files
