// Avro's container: a header with the schema, then blocks of values, each perhaps compressed.
#include "files/avro_records.h"

#include <fmt/core.h>
#include <snappy-c.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "base/words.h"
#include "files/avro_schema.h"
#include "files/column_profile.h"
#include "files/records.h"
#include "files/text_window.h"
#include "types/json.h"

namespace firn::files {
namespace {

constexpr std::size_t kSyncSize = 16;
constexpr std::size_t kPieceSize = std::size_t{1} << 16U;
constexpr std::size_t kLargestBlock = std::size_t{1} << 30U;

/// Decompresses a Snappy block, which ends with a checksum of its contents.
std::string without_snappy(std::string_view block) {
  constexpr std::size_t kChecksumSize = 4;
  ByteReader reader{block};
  const std::string_view packed = reader.take(block.size() - kChecksumSize);
  std::size_t size = 0;
  if (snappy_validate_compressed_buffer(packed.data(), packed.size()) != SNAPPY_OK ||
      snappy_uncompressed_length(packed.data(), packed.size(), &size) != SNAPPY_OK || size > kLargestBlock) {
    throw Malformed();
  }
  std::string bytes(size, '\0');
  snappy_uncompress(packed.data(), packed.size(), bytes.data(), &size);
  unsigned long checksum = 0;
  while (!reader.rest.empty()) checksum = (checksum << 8U) + reader.byte();
  if (checksum != crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size)) throw Malformed();
  return bytes;
}

std::string decompressed(std::string_view block, Compression compression) {
  const std::unique_ptr<Codec> codec = make_decompressor(compression);
  std::string bytes;
  for (;;) {
    const bool had_input = !block.empty();
    bytes.resize(bytes.size() + kPieceSize);
    std::span<char> room = std::span(bytes).last(kPieceSize);
    const Codec::State state = codec->step(block, room);
    bytes.resize(bytes.size() - room.size());
    if (state == Codec::State::Ended) return bytes;
    const bool is_stuck = !had_input && room.size() == kPieceSize;
    if (state == Codec::State::Failed || is_stuck || bytes.size() > kLargestBlock) throw Malformed();
  }
}

class AvroRecords final : public RecordReader {
 public:
  AvroRecords(const std::filesystem::path& path, Format format) : path_(path), format_(std::move(format)), file_(path) {
    if (signature_of(path, file_.read(4)) != Signature::Avro) throw file_error(path, "it is not an Avro file");
    try {
      read_header();
    } catch (const Malformed&) {
      throw file_error(path, "it starts as Avro, but its header is damaged or cut short");
    }
  }

  bool read(Record& record) override {
    record.fields.resize(1);
    std::string& document = record.fields.front().text;
    try {
      while (left_in_block_ == 0) {
        if (!read_block()) return false;
      }
      --left_in_block_;
      document = schema_->decode(block_reader_);
    } catch (const Malformed&) {
      throw file_error(path_, fmt::format("its Avro data is damaged or cut short after record {}", count_));
    } catch (const Error& error) {
      if (std::string_view(error.what()).find(path_.native()) != std::string_view::npos) throw;
      throw file_error(path_, fmt::format("record {}: {}", count_ + 1, error.what()));
    }
    record.number = ++count_;
    record.start = {.line = count_};
    record.fault = check_characters(document, format_);
    shown_ = json::plain(document);
    record.text = shown_;
    return true;
  }

  [[nodiscard]] double share_read() const override { return file_.share_read(); }
  [[nodiscard]] const AvroType& root() const { return schema_->root(); }

 private:
  /// Reads the bytes in pieces, since a damaged size may be far beyond the end of the file.
  std::string take(std::uint64_t size) {
    if (size > kLargestBlock) throw Malformed();
    std::string bytes;
    while (bytes.size() < size) {
      const std::string piece = file_.read(std::min(size - bytes.size(), kPieceSize));
      if (piece.empty()) throw Malformed();
      bytes += piece;
    }
    return bytes;
  }

  /// Reads an integer. `first` is its first byte, if that has already been read.
  std::int64_t take_number(std::string first = {}) {
    return from_zigzag(read_varint(
        [&] { return static_cast<unsigned char>((first.empty() ? take(1) : std::exchange(first, {})).front()); }));
  }

  std::string take_sized() { return take(static_cast<std::uint64_t>(take_number())); }

  void read_header() {
    std::map<std::string, std::string> metadata{{"avro.codec", "null"}};
    for (Int128 count = take_number(); count != 0; count = take_number()) {
      if (count < 0) take_number();
      for (Int128 left = count < 0 ? -count : count; left > 0; --left) {
        const std::string key = take_sized();
        metadata[key] = take_sized();
      }
    }
    sync_ = take(kSyncSize);
    codec_ = metadata["avro.codec"];
    if (!utf8::is_valid(codec_) || !utf8::is_valid(metadata["avro.schema"])) throw Malformed();
    if (!is_one_of(codec_, "null deflate snappy zstandard bzip2")) {
      throw file_error(path_, fmt::format("its Avro codec is {}, and Firn reads deflate, snappy, zstandard and bzip2",
                                          utf8::prefix(codec_, 20)));
    }
    schema_ = std::make_unique<AvroSchema>(metadata["avro.schema"]);
  }

  /// Reads the next block. Returns false at the end of the file.
  bool read_block() {
    if (!block_reader_.rest.empty()) throw Malformed();
    std::string first = file_.read(1);
    if (first.empty()) return false;
    left_in_block_ = static_cast<std::uint64_t>(take_number(std::move(first)));
    block_ = take_sized();
    if (take(kSyncSize) != sync_) throw Malformed();
    if (codec_ == "snappy") block_ = without_snappy(block_);
    if (codec_ == "deflate") block_ = decompressed(block_, Compression::RawDeflate);
    if (codec_ == "zstandard") block_ = decompressed(block_, Compression::Zstd);
    if (codec_ == "bzip2") block_ = decompressed(block_, Compression::Bzip2);
    // A record of nothing but nulls takes no bytes, so a damaged count could otherwise go on for ever.
    if (left_in_block_ > block_.size() + kPieceSize) throw Malformed();
    block_reader_ = {block_};
    return true;
  }

  std::filesystem::path path_;
  Format format_;
  ByteFile file_;
  std::string codec_, sync_;
  std::unique_ptr<AvroSchema> schema_;
  std::string block_;
  ByteReader block_reader_;
  std::uint64_t left_in_block_ = 0;
  std::int64_t count_ = 0;
  std::string shown_;
};

}  // namespace

std::unique_ptr<RecordReader> read_avro(const std::filesystem::path& path, const Format& format) {
  return std::make_unique<AvroRecords>(path, format);
}

std::vector<DeclaredColumn> avro_columns(const std::filesystem::path& path) {
  AvroRecords records(path, {});
  const AvroType& root = records.root();
  if (root.kind != AvroType::Kind::Record || root.names.empty())
    throw file_error(path, "its Avro values are not records, and so it has no columns");
  std::vector<DeclaredColumn> columns;
  std::map<std::size_t, ColumnProfile> wide;
  for (std::size_t i = 0; i < root.names.size(); ++i) {
    const Type& type = root.parts[i]->column;
    columns.push_back({root.names[i], type.kind == TypeKind::Null ? Type::varchar() : type});
    if (type.precision > kMaxPrecision) wide.emplace(i, ColumnProfile({}, ColumnProfile::Forms::Cast));
  }
  for (Record record; !wide.empty() && records.read(record);) {
    for (auto& [i, profile] : wide) {
      const std::string_view value = json::member(record.fields.front().text, columns[i].name).value_or(json::kNull);
      if (value != json::kNull) profile.add_text(json::unquote(value), record.number);
    }
  }
  for (const auto& [i, profile] : wide) columns[i].type = profile.type_of_wide_decimal(columns[i].type.scale);
  return columns;
}

}  // namespace firn::files
