// Reads a file's bytes through any compression, and recognises binary formats by their first bytes.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "files/compression.h"

namespace firn::files {

/// Returns the error "Cannot load 'path': detail".
Error file_error(const std::filesystem::path& path, std::string_view detail);

/// A file's bytes, decompressed if it begins as gzip, zstd or bzip2 does.
class ByteFile {
 public:
  explicit ByteFile(const std::filesystem::path& path);
  ByteFile(const ByteFile&) = delete;
  ByteFile& operator=(const ByteFile&) = delete;

  /// Returns fewer than `size` bytes only at the end of the file. Throws if compressed data is damaged.
  std::string read(std::size_t size);
  [[nodiscard]] Compression compression() const { return compression_; }
  /// Returns how much of the file has been read, from 0 to 1.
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
  std::unique_ptr<Codec> codec_;  ///< This is null between two streams.
};

/// The formats that can be recognised by a file's first bytes.
enum class Signature : std::uint8_t { None, Parquet, Avro, Zip };
inline constexpr std::size_t kSignatureSize = 16;
/// Recognises a format by `start`. Throws, naming the format, if it is one that Firn knows but cannot read.
Signature signature_of(const std::filesystem::path& path, std::string_view start);

}  // namespace firn::files
