// Avro's types, and its encoding of their values. Avro's own C library knows neither logical types nor zstd, so through
// it dates would be numbers and decimals bytes.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "files/byte_reader.h"
#include "types/type.h"

namespace firn::files {

struct AvroType {
  enum class Kind : std::uint8_t {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed,
    Enum,
    Array,
    Map,
    Record,
    Union,
  };

  Kind kind = Kind::Null;
  /// The type of a column that holds these values. A decimal may have more digits than a NUMBER can.
  Type column;
  /// For a time or a timestamp, this is the number of nanoseconds in its unit.
  std::int64_t unit = 1;
  /// The number of bytes in a value of kind Fixed.
  std::uint64_t size = 0;
  /// A record's fields, or an enumeration's symbols.
  std::vector<std::string> names;
  /// The types of a record's fields, of a union's branches, or of an array's or a map's items.
  std::vector<const AvroType*> parts;
};

/// A parsed schema, which decodes the values of a file. All of its functions may throw Malformed.
class AvroSchema {
 public:
  explicit AvroSchema(std::string_view json);
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;

  [[nodiscard]] const AvroType& root() const { return *root_; }
  /// Takes one value from the reader, and gives it as canonical JSON. Its strings are not checked to be UTF-8. Throws
  /// an Error for a value that a VARIANT cannot hold.
  [[nodiscard]] std::string decode(ByteReader& reader) const;

 private:
  const AvroType* parse(std::string_view json, const std::string& space);
  const AvroType* parse_object(std::string_view json, std::string space);

  std::deque<AvroType> types_;
  std::map<std::string, const AvroType*> named_;
  const AvroType* root_ = nullptr;
};

}  // namespace firn::files
