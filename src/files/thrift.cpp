#include "files/thrift.h"

namespace firn::files::thrift {
namespace {

enum WireType : std::uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kShort,
  kInt,
  kLong,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
};
constexpr unsigned kLowBits = 0x0F;
constexpr int kDeepest = 64;

void skip(ByteReader& reader, unsigned type, int depth);

/// Calls `visit` with the number and type of each field, which it must take from the reader.
template <class Visit>
void each_field(ByteReader& reader, Visit visit) {
  std::int64_t id = 0;
  for (unsigned header = reader.byte(); header != kStop; header = reader.byte()) {
    id = header >> 4U == 0 ? static_cast<std::int16_t>(reader.zigzag()) : id + (header >> 4U);
    visit(id, header & kLowBits);
  }
}

struct ListHeader {
  std::uint64_t size;
  unsigned type;
};
ListHeader read_list_header(ByteReader& reader) {
  const unsigned header = reader.byte();
  return {header >> 4U == kLowBits ? reader.varint() : header >> 4U, header & kLowBits};
}

/// A boolean field is stored in its header, but a boolean in a collection takes a byte.
void skip_element(ByteReader& reader, unsigned type, int depth) {
  skip(reader, type == kTrue || type == kFalse ? unsigned{kByte} : type, depth + 1);
}

void skip(ByteReader& reader, unsigned type, int depth) {
  if (depth > kDeepest) throw Malformed();
  if (type == kByte || type == kDouble) {
    reader.take(type == kByte ? 1 : sizeof(double));
  } else if (type == kShort || type == kInt || type == kLong) {
    reader.varint();
  } else if (type == kBinary) {
    reader.take(reader.varint());
  } else if (type == kList || type == kSet) {
    for (ListHeader list = read_list_header(reader); list.size > 0; --list.size) skip_element(reader, list.type, depth);
  } else if (type == kMap) {
    std::uint64_t size = reader.varint();
    for (const unsigned types = size > 0 ? reader.byte() : 0; size > 0; --size) {
      skip_element(reader, types >> 4U, depth);
      skip_element(reader, types & kLowBits, depth);
    }
  } else if (type == kStruct) {
    each_field(reader, [&](std::int64_t /*id*/, unsigned inner) { skip(reader, inner, depth + 1); });
  } else if (type != kTrue && type != kFalse) {
    throw Malformed();
  }
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80U; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string zigzag(std::int64_t value) { return varint(static_cast<std::uint64_t>(value) << 1U); }

}  // namespace

Struct::Struct(ByteReader& reader) {
  each_field(reader, [&](std::int64_t id, unsigned type) {
    const std::string_view start = reader.rest;
    skip(reader, type, 0);
    fields_[id] = {type, std::string(start.substr(0, start.size() - reader.rest.size()))};
  });
}

std::optional<ByteReader> Struct::open(int id) const {
  const auto found = fields_.find(id);
  return found == fields_.end() ? std::nullopt : std::optional(ByteReader{found->second.bytes});
}

std::optional<std::int64_t> Struct::integer(int id) const {
  std::optional<ByteReader> reader = open(id);
  return reader ? std::optional(reader->zigzag()) : std::nullopt;
}

bool Struct::flag(int id) const { return has(id) && fields_.at(id).type == kTrue; }

std::string Struct::text(int id) const {
  std::optional<ByteReader> reader = open(id);
  return reader ? std::string(reader->take(reader->varint())) : "";
}

Struct Struct::part(int id) const {
  std::optional<ByteReader> reader = open(id);
  return reader ? Struct(*reader) : Struct();
}

std::vector<Struct> Struct::list(int id) const {
  std::optional<ByteReader> reader = open(id);
  if (!reader) throw Malformed();
  std::vector<Struct> items;
  for (std::uint64_t left = read_list_header(*reader).size; left > 0; --left) items.emplace_back(*reader);
  return items;
}

void Struct::set(int id, int value) { fields_[id] = {kInt, zigzag(value)}; }

void Struct::set(int id, std::string_view text) { fields_[id] = {kBinary, varint(text.size()) + std::string(text)}; }

void Struct::set(int id, const std::vector<Struct>& list) {
  std::string bytes = static_cast<char>((kLowBits << 4U) | kStruct) + varint(list.size());
  for (const Struct& item : list) bytes += item.encoded();
  fields_[id] = {kList, std::move(bytes)};
}

std::string Struct::encoded() const {
  std::string bytes;
  for (const auto& [id, field] : fields_) bytes += static_cast<char>(field.type) + zigzag(id) + field.bytes;
  return bytes + static_cast<char>(kStop);
}

}  // namespace firn::files::thrift
