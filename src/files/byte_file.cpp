#include "files/byte_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "plan/file_source.h"

namespace firn::files {
namespace {

constexpr std::size_t kBufferSize = std::size_t{1} << 16U;

struct ForeignFormat {
  std::string_view mark, problem;
};
constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"\xFD\x37\x7A\x58\x5A", "it is compressed with xz, and Firn reads gzip, zstd and bzip2"},
    {"\x04\x22\x4D\x18", "it is compressed with LZ4, and Firn reads gzip, zstd and bzip2"},
    {"\x37\x7A\xBC\xAF", "it is a 7-Zip archive. Unpack it first."},
    {"\xD0\xCF\x11\xE0", "it is an .xls workbook, or one with a password. Save it as .xlsx without one, or as CSV."},
    {"PARE\x15", "it is an encrypted Parquet file, which Firn cannot read"},
    {{"ARROW1\0\0", 8}, "it is an Arrow file, which Firn cannot read. Write it as Parquet."},
    {{"SQLite format 3\0", 16}, "it is a SQLite database. Export its table as CSV."},
    {"%PDF-", "it is a PDF document"},
});

}  // namespace

Error file_error(const std::filesystem::path& path, std::string_view detail) {
  return {errc::kBadFile, fmt::format("Cannot load '{}': {}", path.string(), detail)};
}

ByteFile::ByteFile(const std::filesystem::path& path)
    : path_(path), file_(std::fopen(path.c_str(), "rbe"), std::fclose), buffer_(kBufferSize, '\0') {
  if (!file_) throw file_error(path, std::strerror(errno));
  std::error_code of_a_pipe;
  size_ = std::filesystem::file_size(path, of_a_pipe);
  refill();
  compression_ = compression_of(input_);
}

std::size_t ByteFile::read_stored(std::span<char> room) {
  const std::size_t count = std::fread(room.data(), 1, room.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw file_error(path_, std::strerror(errno));
  offset_ += count;
  return count;
}

void ByteFile::refill() { input_ = {buffer_.data(), read_stored(buffer_)}; }

std::string ByteFile::read(std::size_t size) {
  std::string bytes(size, '\0');
  std::span<char> room(bytes);
  if (compression_ == Compression::None) {
    const std::size_t buffered = input_.copy(room.data(), size);
    input_.remove_prefix(buffered);
    room = room.subspan(buffered + read_stored(room.subspan(buffered)));
  } else {
    while (!room.empty() && decompress_into(room)) {
    }
  }
  bytes.resize(size - room.size());
  return bytes;
}

bool ByteFile::decompress_into(std::span<char>& room) {
  if (input_.empty()) refill();
  const bool at_end = input_.empty();
  if (!codec_) {
    // Streams may be joined end to end, and padded with zeros.
    input_.remove_prefix(std::min(input_.find_first_not_of('\0'), input_.size()));
    if (input_.empty()) return !at_end;
    codec_ = make_decompressor(compression_);
  }
  const std::size_t before = room.size();
  const Codec::State state = codec_->step(input_, room);
  if (state == Codec::State::Ended) {
    codec_.reset();
  } else if (state == Codec::State::Failed || (at_end && room.size() == before)) {
    throw file_error(path_, fmt::format("its {} data is damaged or cut short", compression_name(compression_)));
  }
  return true;
}

double ByteFile::share_read() const {
  return static_cast<double>(offset_ - input_.size()) / static_cast<double>(std::max<std::uintmax_t>(size_, 1));
}

Signature signature_of(const std::filesystem::path& path, std::string_view start) {
  for (const auto& [mark, problem] : kForeignFormats) {
    if (start.starts_with(mark)) throw file_error(path, problem);
  }
  // Text may begin with "PAR1" too. In Parquet, a Thrift field header follows.
  if (start.starts_with("PAR1\x15")) return Signature::Parquet;
  if (start.starts_with("Obj\x01")) return Signature::Avro;
  return start.starts_with("PK\x03\x04") ? Signature::Zip : Signature::None;
}

}  // namespace firn::files
