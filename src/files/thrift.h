// As much of Thrift's compact protocol as it takes to edit the schema in a Parquet file's footer.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/byte_reader.h"

// Every function that reads may throw Malformed.
namespace firn::files::thrift {

/// A struct's fields by number. They stay encoded, so that those which Firn does not know are written back unchanged.
class Struct {
 public:
  Struct() = default;
  explicit Struct(ByteReader& reader);

  [[nodiscard]] bool has(int id) const { return fields_.contains(id); }
  [[nodiscard]] std::optional<std::int64_t> integer(int id) const;
  /// Returns false for a field that is missing.
  [[nodiscard]] bool flag(int id) const;
  // These two return an empty value for a field that is missing.
  [[nodiscard]] std::string text(int id) const;
  [[nodiscard]] Struct part(int id) const;
  [[nodiscard]] std::vector<Struct> list(int id) const;

  /// Writes a 32-bit integer that is not negative.
  void set(int id, int value);
  void set(int id, std::string_view text);
  void set(int id, const std::vector<Struct>& list);
  void erase(int id) { fields_.erase(id); }
  [[nodiscard]] std::string encoded() const;

 private:
  struct Field {
    unsigned type = 0;
    std::string bytes;
  };
  [[nodiscard]] std::optional<ByteReader> open(int id) const;

  std::map<std::int64_t, Field> fields_;
};

}  // namespace firn::files::thrift
