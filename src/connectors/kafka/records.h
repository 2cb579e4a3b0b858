// Kafka's records as rows, in the two columns that Snowflake's connector writes.
#pragma once

#include "connectors/kafka/client.h"
#include "ingest/error_table.h"

namespace firn::connectors::kafka {

/// Returns a hash by which a record is recognized when it is read again.
std::uint64_t hash_of(const rd_kafka_message_t& record);

class RecordReader {
 public:
  explicit RecordReader(const std::string& topic) : topic_json_(json::string(topic)) {}

  /// Sets the time that the following rows give as SnowflakeConnectorPushTime.
  void set_time(Instant now);
  /// Fills RECORD_METADATA and RECORD_CONTENT, or returns why the record is rejected.
  std::optional<ingest::Rejected> read(const rd_kafka_message_t& record, Row& row) const;

 private:
  void write_metadata(const rd_kafka_message_t& record, std::string& out) const;

  std::string topic_json_, time_json_;
};

}  // namespace firn::connectors::kafka
