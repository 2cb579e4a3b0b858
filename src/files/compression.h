// One interface to the libraries that compress streams of bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace firn::files {

enum class Compression : std::uint8_t { None, Gzip, Zstd, Bzip2, RawDeflate };

/// Recognises the method by the first ten bytes of a file. Raw deflate cannot be recognised.
Compression compression_of(std::string_view start);
/// Returns the name of the method's own tool, such as `gzip`.
std::string_view compression_name(Compression compression);

/// Compresses or decompresses one stream, a piece at a time.
class Codec {
 public:
  enum class State : std::uint8_t { Running, Ended, Failed };

  Codec() = default;
  virtual ~Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  /// Takes from the start of `input` and fills the start of `room`, and shortens both by as much. Each must be under
  /// 4 GB. A compressor ends its stream once it is given no input.
  virtual State step(std::string_view& input, std::span<char>& room) = 0;
};

/// The method must not be None.
std::unique_ptr<Codec> make_decompressor(Compression compression);
/// The method must be Zstd or Bzip2.
std::unique_ptr<Codec> make_compressor(Compression compression);

}  // namespace firn::files
