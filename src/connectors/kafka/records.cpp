#include "connectors/kafka/records.h"

#include <fmt/format.h>

#include <map>

#include "base/bytes.h"
#include "base/strings.h"
#include "types/value_text.h"

namespace firn::connectors::kafka {

namespace {

std::string_view bytes_at(const void* start, std::size_t size) { return {static_cast<const char*>(start), size}; }

/// Keys and headers are bytes, and are most often text.
std::string text_or_binary(std::string_view bytes) {
  return utf8::is_valid(bytes) ? json::string(bytes) : variant_of(std::string(bytes), Type::binary());
}

/// Returns the headers as an object, in which the last of one name counts, or nothing if there are none.
std::string headers_of(const rd_kafka_message_t& record) {
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&record, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return "";
  std::map<std::string, std::string> values;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (std::size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i)
    values[utf8::encode(utf8::decode(name))] = value != nullptr ? text_or_binary(bytes_at(value, size)) : json::kNull;
  return values.empty() ? "" : json::object({values.begin(), values.end()});
}

void append_number(std::string& out, std::int64_t number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

}  // namespace

std::uint64_t hash_of(const rd_kafka_message_t& record) {
  return hash_bytes(bytes_at(record.payload, record.len)) ^
         static_cast<std::uint64_t>(rd_kafka_message_timestamp(&record, nullptr));
}

void RecordReader::set_time(Instant now) {
  time_json_ = json::number(std::chrono::floor<std::chrono::milliseconds>(now).time_since_epoch().count());
}

// This is done for every record, so the members are written directly, in the order of canonical JSON.
void RecordReader::write_metadata(const rd_kafka_message_t& record, std::string& out) const {
  out = '{';
  rd_kafka_timestamp_type_t kind{};
  if (const std::int64_t time = rd_kafka_message_timestamp(&record, &kind); kind != RD_KAFKA_TIMESTAMP_NOT_AVAILABLE) {
    out += kind == RD_KAFKA_TIMESTAMP_CREATE_TIME ? R"("CreateTime":)" : R"("LogAppendTime":)";
    append_number(out, time);
    out += ',';
  }
  out.append(R"("SnowflakeConnectorPushTime":)").append(time_json_);
  if (const std::string headers = headers_of(record); !headers.empty()) out.append(R"(,"headers":)").append(headers);
  if (record.key != nullptr) out.append(R"(,"key":)").append(text_or_binary(bytes_at(record.key, record.key_len)));
  append_number(out.append(R"(,"offset":)"), record.offset);
  append_number(out.append(R"(,"partition":)"), record.partition);
  out.append(R"(,"topic":)").append(topic_json_) += '}';
}

std::optional<ingest::Rejected> RecordReader::read(const rd_kafka_message_t& record, Row& row) const {
  if (!std::holds_alternative<std::string>(row[0])) row[0] = std::string();
  auto& metadata = std::get<std::string>(row[0]);
  write_metadata(record, metadata);

  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  // A tombstone has no value, and Snowflake's connector writes it as an empty object.
  const std::string_view value = record.payload != nullptr ? bytes_at(record.payload, record.len) : "{}";
  const std::string_view text = value.substr(value.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const auto rejection = [&](ErrorCode code, std::string reason) {
    return ingest::Rejected{code, std::move(reason), json::members(metadata), std::string(value)};
  };
  if (!utf8::is_valid(text)) return rejection(errc::kBadEncoding, "The record is not UTF-8 text.");
  if (trimmed(text).empty()) return rejection(errc::kBadJson, "The record is empty.");
  std::string problem;
  std::optional<std::string> content = json::parse(text, &problem);
  if (!content) return rejection(errc::kBadJson, "Error parsing JSON: " + problem);
  row[1] = *std::move(content);
  return std::nullopt;
}

}  // namespace firn::connectors::kafka
