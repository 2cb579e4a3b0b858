// On the wire, a message is its length and then its members in order. A number is eight bytes, lowest first; a text or
// a list starts with its length, an optional with 0 or 1, and a variant with the index of its alternative.
#include "link/link.h"

#include <bit>
#include <set>
#include <type_traits>

namespace firn::link {
namespace {

constexpr std::size_t kNumberBytes = 8;
constexpr std::size_t kMostMessageBytes = std::size_t{256} << 20U;
/// A write may wait this long, since the reader may be a person with a pager.
constexpr std::chrono::hours kLongestSilence{24};

/// Returns references to the members of a message or of a part of one.
template <class Record>
auto members(Record& r) {
  using T = std::remove_const_t<Record>;
  using std::is_same_v;
  // clang-format off
  if constexpr (std::is_empty_v<T>) { return std::tie(); }
  else if constexpr (is_same_v<T, Location>) { return std::tie(r.line, r.position); }
  else if constexpr (is_same_v<T, execution::SessionContext>) { return std::tie(r.database, r.schema, r.warehouse, r.role); }
  else if constexpr (is_same_v<T, SessionOptions>) { return std::tie(r.context, r.parameters, r.format, r.shows_progress, r.needs_scheduler, r.strict, r.clock, r.mapped_urls, r.memory_limit_bytes, r.engine); }
  else if constexpr (is_same_v<T, RunStatement>) { return std::tie(r.sql, r.prints); }
  else if constexpr (is_same_v<T, ingest::loader::FileHints>) { return std::tie(r.delimiter, r.header, r.skipped_lines, r.decimal_comma, r.day_first, r.quotes, r.units_row, r.skips_totals, r.footer_rows, r.encoding, r.sheet, r.partitions, r.types); }
  else if constexpr (is_same_v<T, ingest::loader::InputFile>) { return std::tie(r.name, r.path, r.spooled); }
  else if constexpr (is_same_v<T, LoadRequest>) { return std::tie(r.files, r.table, r.hints); }
  else if constexpr (is_same_v<T, VerifyTables>) { return std::tie(r.names, r.prints); }
  else if constexpr (is_same_v<T, BackUp>) { return std::tie(r.folder); }
  else if constexpr (is_same_v<T, TailTable>) { return std::tie(r.table, r.from, r.once, r.has_header); }
  else if constexpr (is_same_v<T, CompleteWord>) { return std::tie(r.word, r.after_dot); }
  else if constexpr (is_same_v<T, Answer>) { return std::tie(r.status, r.summary, r.completions, r.health, r.survey); }
  else if constexpr (is_same_v<T, introspection::HealthQuestion>) { return std::tie(r.tables, r.with_upstream, r.with_figures, r.check_through); }
  else if constexpr (is_same_v<T, introspection::Health>) { return std::tie(r.now, r.checked_through, r.has_scheduler, r.manual_clock, r.tables, r.jobs); }
  else if constexpr (is_same_v<T, introspection::JobHealth>) { return std::tie(r.kind, r.name, r.state, r.error, r.failing_since, r.lag, r.rows, r.rejected, r.failures); }
  else if constexpr (is_same_v<T, introspection::TableHealth>) { return std::tie(r.id, r.name, r.declared_lag, r.target_lag, r.data_timestamp, r.lag, r.source_lag, r.lagging_source, r.mode, r.rows, r.up_to_date, r.monitored, r.inputs, r.warehouse, r.query, r.suspension, r.last, r.lags, r.totals); }
  else if constexpr (is_same_v<T, introspection::LastRefresh>) { return std::tie(r.state, r.action, r.data_timestamp, r.time, r.rows_inserted, r.rows_deleted, r.error, r.cause); }
  else if constexpr (is_same_v<T, refresh::TableName>) { return std::tie(r.database, r.schema, r.name, r.qualified); }
  else if constexpr (is_same_v<T, refresh::LagFigures>) { return std::tie(r.mean, r.maximum, r.above_target, r.within_target_ratio); }
  else if constexpr (is_same_v<T, refresh::RefreshTotals>) { return std::tie(r.succeeded, r.failed, r.time); }
  else if constexpr (is_same_v<T, introspection::Proposal>) { return std::tie(r.name, r.query); }
  else if constexpr (is_same_v<T, introspection::Survey>) { return std::tie(r.name, r.exists, r.sources, r.plan, r.obstacle, r.warehouses, r.current_warehouse, r.stars, r.unqualified); }
  else if constexpr (is_same_v<T, introspection::SourceFacts>) { return std::tie(r.name, r.kind, r.change_tracking, r.owned, r.rows, r.lag, r.has_own_lag, r.warehouse); }
  else if constexpr (is_same_v<T, SessionSnapshot>) { return std::tie(r.context, r.parameters, r.in_transaction, r.replaceable); }
  else if constexpr (is_same_v<T, Failure>) { return std::tie(r.number, r.sqlstate, r.message, r.location); }
  else if constexpr (is_same_v<T, Reply>) { return std::tie(r.failure, r.paths, r.size, r.bytes); }
  else if constexpr (is_same_v<T, Print>) { return std::tie(r.text, r.is_note); }
  else if constexpr (is_same_v<T, Step>) { return std::tie(r.label); }
  else if constexpr (is_same_v<T, Progress>) { return std::tie(r.thousandths); }
  else if constexpr (is_same_v<T, Find>) { return std::tie(r.pattern); }
  else if constexpr (is_same_v<T, Measure>) { return std::tie(r.path); }
  else if constexpr (is_same_v<T, Read>) { return std::tie(r.path, r.offset); }
  else if constexpr (is_same_v<T, Save>) { return std::tie(r.folder, r.name); }
  else if constexpr (is_same_v<T, Piece>) { return std::tie(r.bytes); }
  else if constexpr (is_same_v<T, Finished>) { return std::tie(r.failure, r.answer, r.snapshot); }
  else { return std::tie(r.first, r.second); }
  // clang-format on
}

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

struct Writer {
  std::string bytes;

  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const std::filesystem::path& path) { put(path.native()); }
  void put(Duration duration) { put(duration.count()); }
  void put(Instant time) { put(time.time_since_epoch()); }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class... T>
  void put(const std::variant<T...>& value) {
    put(value.index());
    std::visit([&](const auto& held) { put(held); }, value);
  }
  template <class T>
  void put(const T& value) {
    if constexpr (Number<T>) {
      for (std::size_t i = 0; i < kNumberBytes; ++i)
        bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
    } else if constexpr (std::ranges::range<T>) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      std::apply([&](const auto&... member) { (put(member), ...); }, members(value));
    }
  }
};

struct Malformed : std::exception {};

struct Reader {
  std::string_view bytes;

  std::string_view take(std::uint64_t size) {
    if (size > bytes.size()) throw Malformed();
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  }
  std::uint64_t number() {
    const std::string_view digits = take(kNumberBytes);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < kNumberBytes; ++i)
      value |= std::uint64_t{static_cast<unsigned char>(digits[i])} << (8 * i);
    return value;
  }

  void get(std::string& text) { text = take(number()); }
  void get(std::filesystem::path& path) { path = take(number()); }
  void get(Duration& duration) { duration = Duration(static_cast<std::int64_t>(number())); }
  void get(Instant& time) { time = Instant(Duration(static_cast<std::int64_t>(number()))); }
  void get(double& value) { value = std::bit_cast<double>(number()); }
  template <class T>
  void get(std::optional<T>& value) {
    if (number() != 0) get(value.emplace());
  }
  template <class T>
  void get(std::vector<T>& items) {
    for (std::uint64_t left = number(); left > 0; --left) get(items.emplace_back());
  }
  template <class Key, class T>
  void get(std::map<Key, T>& entries) {
    std::vector<std::pair<Key, T>> pairs;
    get(pairs);
    entries = {pairs.begin(), pairs.end()};
  }
  template <class... T>
  void get(std::variant<T...>& value) {
    std::uint64_t index = number();
    if (index >= sizeof...(T)) throw Malformed();
    ((index-- == 0 ? get(value.template emplace<T>()) : void()), ...);
  }
  template <class T>
  void get(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(number());
    } else {
      std::apply([&](auto&... member) { (get(member), ...); }, members(value));
    }
  }
};

class PieceStream final : private std::streambuf, public std::istream {
 public:
  explicit PieceStream(std::function<std::string()> next) : std::istream(this), next_(std::move(next)) {
    exceptions(std::ios::badbit);
  }

 private:
  using Traits = std::char_traits<char>;

  Traits::int_type underflow() override {
    piece_ = next_ ? next_() : "";
    if (piece_.empty()) next_ = nullptr;
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? Traits::eof() : Traits::to_int_type(piece_.front());
  }

  std::function<std::string()> next_;
  std::string piece_;
};

}  // namespace

Failure Failure::of(const Error& error) {
  return {error.code().number, error.code().sqlstate, error.what(), error.location()};
}

Error Failure::error() const {
  // An ErrorCode only points to its SQLSTATE, so the text must last as long as the process.
  static std::mutex mutex;
  static std::set<std::string> states;
  constexpr std::size_t kStateLength = 5;
  const std::scoped_lock lock(mutex);
  return {{number, states.insert(sqlstate.substr(0, kStateLength)).first->c_str()}, message, location};
}

bool Link::send(const Message& message) {
  Writer body;
  body.put(message);
  Writer with_length;
  with_length.put(body.bytes);
  const std::scoped_lock lock(sending_);
  return channel_.write(with_length.bytes, kLongestSilence) == net::Channel::Outcome::Done;
}

std::optional<Message> Link::receive(net::Deadline deadline) {
  while (!closed_) {
    Reader unread{pending_};
    const std::uint64_t size = pending_.size() < kNumberBytes ? 0 : unread.number();
    if (size > kMostMessageBytes) break;
    if (size > 0 && size <= unread.bytes.size()) {
      Message message;
      try {
        Reader{unread.take(size)}.get(message);
      } catch (const Malformed&) {
        break;
      }
      pending_.erase(0, kNumberBytes + size);
      return message;
    }
    if (size == 0 && pending_.size() >= kNumberBytes) break;
    const net::Channel::Outcome outcome = channel_.read(pending_, deadline);
    if (outcome == net::Channel::Outcome::TimedOut) return std::nullopt;
    if (outcome == net::Channel::Outcome::Closed) break;
  }
  closed_ = true;
  return std::nullopt;
}

std::unique_ptr<std::istream> stream_of(std::function<std::string()> next) {
  return std::make_unique<PieceStream>(std::move(next));
}

}  // namespace firn::link
