#include "log/record.h"

#include "base/bytes.h"

namespace firn::log {

std::string encode(const Records& records) {
  std::string bytes;
  ByteWriter out(bytes);
  for (const Record& record : records) {
    out.put_text(record.kind);
    out.put_text(record.key);
    out.put(record.body.has_value());
    if (record.body) out.put_text(*record.body);
  }
  return bytes;
}

Records decode(std::string_view bytes) {
  Records records;
  for (ByteReader in(bytes); !in.is_done();) {
    Record& record = records.emplace_back();
    record.kind = in.get_text();
    record.key = in.get_text();
    if (in.get<bool>()) record.body = in.get_text();
  }
  return records;
}

}  // namespace firn::log
