#include "workers/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "types/convert.h"
#include "types/json.h"
#include "workers/values.h"

namespace firn::workers {
namespace {

constexpr std::size_t kMostIdleWorkers = 8;

/// Returns a request with a column for each parameter. `read` gives the value of a parameter in a row.
template <class Read>
std::string batch_request(const Code& code, std::size_t rows, const Read& read) {
  std::string request = fmt::format(R"({{"rows":{},"columns":[)", rows);
  Value value;
  for (std::size_t column = 0; column < code.parameters.size(); ++column) {
    request += column > 0 ? ",[" : "[";
    for (std::size_t row = 0; row < rows; ++row) {
      if (row > 0) request += ',';
      read(column, row, value);
      append_value(request, value, code.parameters[column].type);
    }
    request += ']';
  }
  return request + "]}";
}

std::string partition_request(const Code& code, std::string_view partition) {
  const std::vector<std::string_view> rows = json::elements(partition);
  return batch_request(code, rows.size(), [&](std::size_t column, std::size_t row, Value& value) {
    const std::optional<std::string_view> cell = json::element(rows[row], column);
    value = cell ? convert(std::string(*cell), {Type::variant(), code.parameters[column].type}).value() : Value();
  });
}

/// A reply is an array with a cell for each row.
void write_results(const Code& code, std::string_view reply, std::size_t first, std::size_t rows,
                   ColumnWriter& results) {
  const std::vector<std::string_view> cells = json::elements(reply);
  if (cells.size() != rows) throw code.failure(fmt::format("It gave {} results for {} rows.", cells.size(), rows));
  for (std::size_t row = first; const std::string_view cell : cells) {
    if (cell == json::kNull) {
      results.set_null(row++);
    } else if (code.returns_table && !cell.starts_with('[')) {
      throw code.failure("It gave something other than rows.");
    } else if (cell.starts_with('"')) {
      results.set_text(row++, json::unquote(cell));
    } else {
      results.set_text(row++, cell);
    }
  }
}

}  // namespace

Functions::Kept Functions::take(std::string_view code, const std::stop_token& stop) {
  {
    const std::scoped_lock lock(mutex_);
    const auto is_it = [&](const Kept& kept) { return kept.code == code && kept.worker->is_idle(); };
    if (const auto found = std::ranges::find_if(idle_, is_it); found != idle_.end()) {
      Kept kept = std::move(*found);
      idle_.erase(found);
      return kept;
    }
  }
  return {std::string(code), std::make_unique<Worker>(Code::from_text(code), stages_, stop)};
}

void Functions::put_back(Kept kept) {
  // The oldest is ended after the lock is released.
  Kept oldest;
  const std::scoped_lock lock(mutex_);
  idle_.push_front(std::move(kept));
  if (idle_.size() <= kMostIdleWorkers) return;
  oldest = std::move(idle_.back());
  idle_.pop_back();
}

// A worker is not used again after a failure, which may have left it in any state.
void Functions::call(std::string_view code, std::span<const ColumnView> arguments, std::size_t rows,
                     ColumnWriter& results, const std::stop_token& stop) {
  Kept kept = take(code, stop);
  Worker& worker = *kept.worker;
  const Code& loaded = worker.code();
  if (loaded.kind == Code::Kind::TableOfPartition) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string_view partition = arguments[0].is_null(row) ? "[]" : arguments[0].text(row);
      write_results(loaded, worker.ask(partition_request(loaded, partition), stop), row, 1, results);
    }
  } else {
    const auto read = [&](std::size_t column, std::size_t row, Value& value) {
      arguments[column].read(row, loaded.parameters[column].type, value);
    };
    write_results(loaded, worker.ask(batch_request(loaded, rows, read), stop), 0, rows, results);
  }
  put_back(std::move(kept));
}

}  // namespace firn::workers
