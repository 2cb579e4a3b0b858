#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "files/compression.h"

namespace firn::files {

/// "Cannot load 'path': detail".
Error file_error(const std::filesystem::path& path, std::string_view detail);

/// A file's bytes, decompressed if it begins as gzip, zstd or bzip2 does.
class ByteFile {
 public:
  explicit ByteFile(const std::filesystem::path& path);
  ByteFile(const ByteFile&) = delete;
  ByteFile& operator=(const ByteFile&) = delete;

  /// Fewer than `size` only at the end. Throws if compressed data is damaged.
  std::string read(std::size_t size);
  [[nodiscard]] Compression compression() const { return compression_; }
  /// From 0 to 1.
  [[nodiscard]] double share_read() const;

 private:
  std::size_t read_stored(std::span<char> room);
  /// Replaces `input_`, which is then empty only at the end of the file.
  void refill();
  /// Returns false at the end of the file.
  bool decompress_into(std::span<char>& room);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uintmax_t size_ = 0, offset_ = 0;
  std::string buffer_;
  std::string_view input_;  ///< The part of `buffer_` that is not yet used.
  Compression compression_ = Compression::None;
  std::unique_ptr<Codec> codec_;  ///< Null between two streams.
};

/// The formats that the start of a file gives away.
enum class Signature : std::uint8_t { None, Parquet, Avro, Zip };
inline constexpr std::size_t kSignatureSize = 16;
/// Throws, naming the format, for one that Firn knows and cannot read.
Signature signature_of(const std::filesystem::path& path, std::string_view start);

}  // namespace firn::files
