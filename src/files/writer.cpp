#include "files/writer.h"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>

#include "base/error.h"
#include "types/convert.h"
#include "types/json.h"
#include "types/time_text.h"
#include "types/value_text.h"

namespace firn::files {
namespace {

Error write_error() { return {errc::kResource, fmt::format("Cannot write to the stage: {}.", std::strerror(errno))}; }

}  // namespace

struct OutputFile::Handle {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file;
  std::filesystem::path path;
  /// The codec is set for any compression but gzip, which `file` applies itself.
  std::unique_ptr<Codec> codec;
  std::string buffer;

  void store(std::string_view bytes) const {
    if (gzfwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) throw write_error();
  }

  /// Returns whether the stream has ended.
  bool compress(std::string_view& bytes) {
    buffer.resize(std::size_t{1} << 16U);
    std::span<char> room(buffer);
    const Codec::State state = codec->step(bytes, room);
    if (state == Codec::State::Failed) throw internal_error("A file could not be compressed.");
    store({buffer.data(), buffer.size() - room.size()});
    return state == Codec::State::Ended;
  }
};

OutputFile::OutputFile(const std::filesystem::path& path, Compression compression) {
  // Level 1 is several times faster than the default, for files a fifth larger.
  const bool gzipped = compression == Compression::Gzip;
  handle_ = std::make_unique<Handle>(Handle{{gzopen(path.c_str(), gzipped ? "wb1e" : "wbTe"), gzclose}, path});
  if (!handle_->file) throw write_error();
  if (!gzipped && compression != Compression::None) handle_->codec = make_compressor(compression);
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
  if (!handle_->codec) handle_->store(bytes);
  while (handle_->codec && !bytes.empty()) handle_->compress(bytes);
}

std::int64_t OutputFile::size() const { return gzoffset(handle_->file.get()); }

void OutputFile::close() {
  for (std::string_view nothing; handle_->codec && !handle_->compress(nothing);) {
  }
  if (gzclose(handle_->file.release()) != Z_OK) throw write_error();
  flush_to_disk(handle_->path);
}

void flush_to_disk(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file || fsync(fileno(file.get())) != 0) throw write_error();
}

std::string time_format_for(const Type& type, const Format& format) {
  if (type.kind == TypeKind::Date) return format.date_format;
  if (type.kind == TypeKind::Time) return format.time_format;
  return type.is_timestamp() ? format.timestamp_format : "";
}

RecordWriter::RecordWriter(Format format, std::vector<Type> types, std::string time_zone, Conventions conventions)
    : format_(std::move(format)),
      types_(std::move(types)),
      time_zone_(std::move(time_zone)),
      conventions_(std::move(conventions)) {
  if (format_.type == FormatType::Xml)
    throw compilation_error(errc::kUnsupported, "Unsupported feature 'unload to TYPE = XML'.");
  if (format_.type == FormatType::Json && (types_.size() != 1 || !types_.front().is_semi_structured())) {
    throw compilation_error(errc::kUnsupported,
                            "A JSON file is unloaded from one column of type VARIANT, OBJECT or ARRAY. Select "
                            "OBJECT_CONSTRUCT(*) to make one.");
  }
  if (format_.type == FormatType::Csv && types_.size() > 1 && format_.field_delimiter.empty()) {
    throw_invalid_value("FIELD_DELIMITER", "NONE", "Several columns need a delimiter between them.");
  }
}

std::string RecordWriter::header(const std::vector<std::string>& names) const {
  if (format_.type == FormatType::Json) return "";
  std::string out;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) out += format_.field_delimiter;
    append_field(names[i], true, out);
  }
  return out + format_.record_delimiter;
}

void RecordWriter::append(const Row& row, std::string& out) const {
  if (format_.type == FormatType::Json) {
    out += value_json(row.front(), types_.front()) + '\n';
    return;
  }
  for (std::size_t i = 0; i < types_.size(); ++i) {
    if (i > 0) out += format_.field_delimiter;
    if (!is_null(row[i])) {
      append_field(text_of(row[i], types_[i]), types_[i].length > 0 || types_[i].is_semi_structured(), out);
    } else if (!format_.null_if.empty()) {
      out += format_.null_if.front();
    }
  }
  out += format_.record_delimiter;
}

std::string RecordWriter::text_of(const Value& value, const Type& type) const {
  if (const std::string pattern = time_format_for(type, format_); !pattern.empty()) {
    return format_time(wall_time(std::get<Int128>(value), type.kind, time_zone_), pattern);
  }
  if (type.kind != TypeKind::Binary && !conventions_.output_format(type.kind).empty())
    return output_text(value, type, time_zone_, conventions_);
  // As a VARIANT, a time keeps all its digits.
  if (type.has_time_of_day()) return json::unquote(value_json(value, type, time_zone_));
  return value_text(value, type, time_zone_);
}

std::size_t RecordWriter::delimiter_size(std::string_view text) const {
  for (const std::string* delimiter : {&format_.field_delimiter, &format_.record_delimiter}) {
    if (!delimiter->empty() && text.starts_with(*delimiter)) return delimiter->size();
  }
  if (!format_.record_delimiter.ends_with('\n')) return 0;
  if (text.starts_with("\r\n")) return 2;
  return text.starts_with('\n') ? 1 : 0;
}

void RecordWriter::append_field(std::string_view text, bool is_text, std::string& out) const {
  if (format_.quote && (is_text || text.find(format_.field_delimiter) != std::string_view::npos)) {
    out += *format_.quote;
    for (const char c : text) {
      if (c == format_.quote || c == format_.escape) out += format_.escape.value_or(c);
      out += c;
    }
    out += *format_.quote;
    return;
  }
  if (text.empty() && format_.empty_field_as_null) {
    throw Error(errc::kCannotUnload,
                "Cannot unload an empty string, which would load as NULL. Set FIELD_OPTIONALLY_ENCLOSED_BY, or "
                "EMPTY_FIELD_AS_NULL = FALSE.");
  }
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t escaped = rest.front() == format_.escape_unenclosed ? 1 : delimiter_size(rest);
    if (escaped > 0 && !format_.escape_unenclosed) {
      throw Error(errc::kCannotUnload, fmt::format("Cannot unload '{}', which holds a delimiter. Set "
                                                   "FIELD_OPTIONALLY_ENCLOSED_BY or ESCAPE_UNENCLOSED_FIELD.",
                                                   text));
    }
    if (escaped > 0) out += format_.escape_unenclosed.value_or('\\');
    const std::size_t size = std::max<std::size_t>(escaped, 1);
    out += rest.substr(0, size);
    rest.remove_prefix(size);
  }
}

}  // namespace firn::files
