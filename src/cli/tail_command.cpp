// `firn tail`: it prints a table's rows, and then its changes as they commit.
#include <fmt/core.h>

#include <utility>

#include "cli/attachment.h"
#include "cli/local_worker.h"
#include "cli/output.h"
#include "cli/server_claim.h"
#include "link/link.h"
#include "server/tail_events.h"

namespace firn::cli {
namespace {

constexpr std::chrono::milliseconds kTailLook{500};
constexpr std::size_t kTailBufferBytes = std::size_t{64} << 10U;

class BatchPrinter {
 public:
  BatchPrinter(const RequestContext& ctx, const session::Tail& tail, bool has_header)
      : ctx_(ctx), tail_(tail), has_header_(has_header) {}

  void print(const session::TailBatch& batch) {
    if (ctx_.session_options.format == Format::Json) return print_events(batch);
    const bool is_csv = ctx_.session_options.format == Format::Csv;
    tail_.for_each_part(batch, [&](const std::vector<Row>& rows) {
      if (!rows.empty() || !has_header_) is_csv ? print_csv(batch, rows) : print_grid(batch, rows);
      has_header_ = true;
    });
    const std::string line = fmt::format("position {}\n", batch.position);
    is_csv ? ctx_.console.note(line) : ctx_.console.print(line);
  }

 private:
  static execution::Result with_rows(const session::TailBatch& batch, std::vector<Row> rows) {
    return {.columns = batch.result.columns,
            .rows = std::move(rows),
            .time_zone = batch.result.time_zone,
            .conventions = batch.result.conventions};
  }

  void print_events(const session::TailBatch& batch) const {
    std::string text;
    server::write_events(tail_, batch, [&](std::string_view name, const std::string& json) {
      text += json + '\n';
      if (name == "commit" || text.size() > kTailBufferBytes) ctx_.console.print(std::exchange(text, {}));
    });
  }

  void print_csv(const session::TailBatch& batch, const std::vector<Row>& rows) const {
    std::size_t header_bytes = 0;
    if (has_header_)
      print_result(with_rows(batch, {}), Format::Csv, [&](std::string_view text) { header_bytes = text.size(); });
    print_result(with_rows(batch, rows), Format::Csv,
                 [&](std::string_view text) { ctx_.console.print(text.substr(std::exchange(header_bytes, 0))); });
  }

  /// A person is shown a sign before each row, in place of the three columns after it.
  void print_grid(const session::TailBatch& batch, const std::vector<Row>& rows) const {
    execution::Result shown = with_rows(batch, rows);
    shown.columns.resize(batch.width());
    shown.columns.insert(shown.columns.begin(), {"", Type::varchar()});
    for (Row& row : shown.rows) {
      const bool is_insert = std::get<std::string>(row[batch.width()]) == "INSERT";
      row.resize(batch.width());
      row.insert(row.begin(), std::string(is_insert ? "+" : "-"));
    }
    ctx_.print(shown);
  }

  const RequestContext& ctx_;
  const session::Tail& tail_;
  bool has_header_;
};

/// Whether the process that holds the data waits for this request's end, to exit or to hand over to a server.
bool is_in_the_way(const RequestContext& ctx) {
  const std::filesystem::path& directory = ctx.session.instance().store().path();
  return ctx.own_console ? !directory.empty() && is_claimed_for_server(directory) : ctx.console.is_asked_to_pause();
}

}  // namespace

Answer carry_out(const RequestContext& ctx, const TailTable& request) {
  session::Tail tail(ctx.session.state(), request.table, request.from);
  BatchPrinter printer(ctx, tail, request.has_header);
  const Watch watch{ctx.console.step("Following").stop};
  for (;;) {
    if (const auto batch = tail.next(request.once ? Duration{} : kTailLook, watch)) printer.print(*batch);
    if (request.once || watch.stop.stop_requested() || is_in_the_way(ctx)) return {.summary = tail.position()};
  }
}

Status run_tail(const Options& options, const TailTable& request) {
  Options following = for_looking(options);
  following.instance.schedule = !request.once;
  Attachment firn(following);
  if (!request.once) firn.keep_attached();
  try {
    for (TailTable next = request;;) {
      const std::string position = firn.perform(next).summary;
      next.has_header = next.has_header || position != next.from;
      next.from = position;
      // The pause is longer than link::kPause, which lets the data directory change hands.
      if (request.once || !firn.supervisor().sleep(2 * link::kPause)) return Status::Success;
    }
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled && firn.supervisor().interrupted() && !request.once) return Status::Success;
    throw;
  }
}

}  // namespace firn::cli
