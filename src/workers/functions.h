#pragma once

#include <list>
#include <mutex>
#include <span>

#include "columns/column_view.h"
#include "workers/worker.h"

namespace firn::workers {

/// Runs functions in Python and JavaScript on batches of rows. It starts a worker when a function has none that is
/// idle, and keeps the latest few. It is safe to call from any thread.
class Functions {
 public:
  explicit Functions(std::filesystem::path stages) : stages_(std::move(stages)) {}

  /// Computes Function::UserCall. `code` is a Code's text.
  void call(std::string_view code, std::span<const ColumnView> arguments, std::size_t rows, ColumnWriter& results,
            const std::stop_token& stop);

 private:
  struct Kept {
    std::string code;
    std::unique_ptr<Worker> worker;
  };

  Kept take(std::string_view code, const std::stop_token& stop);
  void put_back(Kept kept);

  std::filesystem::path stages_;
  std::mutex mutex_;
  /// The one that was used last comes first.
  std::list<Kept> idle_;
};

}  // namespace firn::workers
