// Values in PostgreSQL's text forms, and rows in the text format of COPY.
#pragma once

#include "catalog/kinds/connector.h"
#include "types/value.h"

namespace firn::connectors::postgres {

/// Reads the values of one column.
class ValueReader {
 public:
  ValueReader(const catalog::UpstreamColumn& column, const Type& type);

  /// Returns false if the field's type cannot hold the value exactly. A string in `value` is reused.
  [[nodiscard]] bool read(std::string_view text, Value& value) const;

 private:
  Type type_, element_;
};

/// Returns the text of the only element of an array, or nothing if that is NULL.
std::optional<std::string> only_element(std::string_view array);

/// Takes the next field off a line of COPY. Returns nothing for NULL. The result may point into `unescaped`.
std::optional<std::string_view> take_copy_field(std::string_view& line, std::string& unescaped);

/// Appends a value as a field of COPY.
void append_copy_field(std::string& line, const Value& value, const Type& type);

}  // namespace firn::connectors::postgres
