#include "connectors/postgres/replication.h"

#include <boost/endian/conversion.hpp>

#include "base/bytes.h"

namespace firn::connectors::postgres {

namespace {

constexpr std::chrono::sys_days kEpochOfPostgres{std::chrono::year(2000) / 1 / 1};

class MessageReader {
 public:
  explicit MessageReader(std::string_view bytes) : rest_(bytes) {}

  Message message() {
    if (number<char>() == 'k') {
      const auto lsn = number<std::uint64_t>();
      number<std::int64_t>();
      return Keepalive{lsn, number<char>() != 0};
    }
    // Each message of the plugin comes after two places in the log and a time.
    take(3 * sizeof(std::uint64_t));
    switch (number<char>()) {
      case 'B':
        number<std::uint64_t>();
        return Begin{kEpochOfPostgres + Duration(number<std::int64_t>())};
      case 'C':
        take(1 + sizeof(std::uint64_t));
        return Commit{number<std::uint64_t>()};
      case 'R':
        return layout();
      case 'I':
        return change(true);
      case 'U':
      case 'D':
        return change(false);
      case 'T':
        return truncate();
      default:
        return {};
    }
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw Error(errc::kConnectorFailed, "PostgreSQL sent a message that ends early.");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T number() {
    return boost::endian::big_to_native(load<T>(take(sizeof(T)).data()));
  }

  std::string_view name() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  Layout layout() {
    Layout layout{number<std::uint32_t>()};
    name();
    name();
    layout.is_full = number<char>() == 'f';
    layout.columns.resize(number<std::uint16_t>());
    for (std::size_t i = 0; i < layout.columns.size(); ++i) {
      if ((number<std::uint8_t>() & 1U) != 0) layout.key.push_back(i);
      layout.columns[i] = name();
      take(2 * sizeof(std::uint32_t));
    }
    return layout;
  }

  Change change(bool is_insert) {
    Change change{is_insert, number<std::uint32_t>()};
    while (!rest_.empty()) {
      Tuple& tuple = number<char>() == 'N' ? change.row : change.old;
      tuple.resize(number<std::uint16_t>());
      for (Cell& cell : tuple) {
        const char form = number<char>();
        cell.is_unchanged = form == 'u';
        if (form == 't') cell.text = take(number<std::uint32_t>());
      }
    }
    return change;
  }

  Truncate truncate() {
    Truncate truncate;
    const auto count = number<std::uint32_t>();
    take(1);
    while (truncate.tables.size() < count) truncate.tables.push_back(number<std::uint32_t>());
    return truncate;
  }

  std::string_view rest_;
};

}  // namespace

Message parse_message(std::string_view bytes) { return MessageReader(bytes).message(); }

std::string status_message(std::uint64_t lsn) {
  std::string bytes = "r";
  ByteWriter out(bytes);
  const auto time = static_cast<std::uint64_t>((SystemClock().now() - Instant(kEpochOfPostgres)).count());
  // The places are those up to which the log was received, made durable and applied.
  for (const std::uint64_t field : {lsn, lsn, lsn, time}) out.put(boost::endian::native_to_big(field));
  out.put(true);
  return bytes;
}

}  // namespace firn::connectors::postgres
