#include "session/array_binds.h"

#include <algorithm>
#include <future>

#include "base/error.h"
#include "execution/binds/bind_array.h"
#include "execution/binds/bind_columns.h"
#include "execution/binds/time_counts.h"
#include "execution/binds/values.h"
#include "execution/transactions.h"
#include "execution/verbs.h"
#include "plan/traverse.h"
#include "session/describe_only.h"
#include "session/dispatcher.h"
#include "sql/lexer.h"

namespace firn::session {

using namespace execution;

namespace {

constexpr std::size_t kLongArray = 10'000;
constexpr std::size_t kMostReaders = 16;

bool is_plain_values(const sql::Insert& insert) {
  const sql::Query& rows = *insert.rows;
  return std::holds_alternative<sql::Values>(rows.body) && rows.with.empty() && rows.order_by.empty() && !rows.limit;
}

/// Executes one statement over its arrays. While it lives, the session's request is a copy whose bind values it sets.
class ArrayExecution {
 public:
  ArrayExecution(const StatementContext& ctx, const Parse& parse)
      : ctx_(ctx), parse_(parse), original_(ctx.state.request), request_(*original_) {
    ctx_.state.request = &request_;
  }
  ~ArrayExecution() { ctx_.state.request = original_; }
  ArrayExecution(const ArrayExecution&) = delete;
  ArrayExecution& operator=(const ArrayExecution&) = delete;

  Result execute(const sql::Statement& statement) {
    if (request_.sends_time_counts) find_time_counts(statement);
    if (const auto* insert = std::get_if<sql::Insert>(&statement.node); insert != nullptr && !insert->deleting) {
      if (std::optional<BindColumns> columns = as_columns(*insert)) {
        request_.columns = &*columns;
        return dispatch(statement);
      }
    }
    return all_or_nothing();
  }

 private:
  [[nodiscard]] std::size_t rows() const { return request_.arrays.begin()->second->size(); }

  Result dispatch(const sql::Statement& statement) {
    return ctx_.state.services.executor.execute(ctx_.state, statement, ctx_.watch);
  }

  /// Binds the statement without running it. Returns null if that fails, as when it needs a constant where an array
  /// stands. If the statement is wrong in itself, running it for its first row will say why.
  plan::PlanRef try_to_bind(BindColumns& columns, const Parse& parse) {
    request_.columns = &columns;
    request_.describe_only = true;
    plan::PlanRef plan;
    try {
      plan = bind_dml(ctx_, parse());
    } catch (const Error& error) {
      if (error.code() == errc::kCancelled) throw;
    }
    request_.columns = nullptr;
    request_.describe_only = false;
    return plan;
  }

  /// Finds the arrays of untyped counts that the statement takes as dates or times.
  void find_time_counts(const sql::Statement& statement) {
    BindColumns candidates(rows());
    bool has_candidate = false;
    for (const auto& [key, array] : request_.arrays) {
      if (!may_be_time_counts(*array)) continue;
      candidates.add(key, *array, {});
      has_candidate = true;
    }
    const plan::PlanRef plan = has_candidate ? try_to_bind(candidates, [&] { return statement; }) : nullptr;
    if (!plan) return;
    for (const auto& [key, target] : candidates.time_targets(plan)) {
      const BindArray& array = *request_.arrays.at(key);
      if (auto decoder = time_count_decoder(array, target, key)) times_[key] = *std::move(decoder);
      set_value(key, BindArray::Reader(array).next());
    }
  }

  void set_value(const std::string& key, BindText text) {
    const auto time = times_.find(key);
    request_.bindings[key] = text && time != times_.end() ? Variable{time->second.decode(*text), time->second.type}
                                                          : array_value(*request_.arrays.at(key), text);
  }

  /// Returns the arrays as columns for one INSERT of all rows, or nothing if the INSERT must run for each row.
  std::optional<BindColumns> as_columns(const sql::Insert& insert) {
    BindColumns columns(rows());
    std::vector<std::pair<std::string, std::future<ArrayDecoder>>> decoders;
    for (const auto& [key, array] : request_.arrays) {
      // An array of one value stays a literal, so it may still be a format or the name of a table.
      if (array->is_constant()) continue;
      // Choosing a decoder reads the whole array, so long arrays are read side by side.
      const bool in_parallel = rows() >= kLongArray && decoders.size() < kMostReaders;
      const auto choose = [this, key = key, &values = *array] {
        return times_.contains(key) ? times_.at(key) : declared_decoder(values);
      };
      decoders.emplace_back(key, std::async(in_parallel ? std::launch::async : std::launch::deferred, choose));
    }
    for (auto& [key, decoder] : decoders) columns.add(key, *request_.arrays.at(key), decoder.get());
    plan::PlanRef plan = try_to_bind(columns, parse_);
    if (!plan) return std::nullopt;
    columns.fit_types(plan);
    plan = try_to_bind(columns, parse_);
    // Each row of INSERT ... SELECT sees the rows before it, and a common table cannot read an outer column.
    const auto needs_row_by_row = [&](const plan::Plan& node) {
      return node.as<plan::Shared>() != nullptr || (node.as<plan::Scan>() != nullptr && !is_plain_values(insert));
    };
    if (!plan || plan::any_node(plan, needs_row_by_row) || !columns.for_all_rows(plan)) return std::nullopt;
    return columns;
  }

  Result row_by_row() {
    std::map<std::string, BindArray::Reader> readers;
    for (const auto& [key, array] : request_.arrays) readers.emplace(key, *array);
    Result total;
    for (std::size_t row = 0; row < rows(); ++row) {
      if (ctx_.watch.stop.stop_requested()) throw cancelled_error();
      for (auto& [key, reader] : readers) set_value(key, reader.next());
      sql::Statement statement = parse_();
      if (row == 0) {
        total = dispatch(statement);
        continue;
      }
      // INSERT OVERWRITE replaces the table's rows with those of the whole array.
      if (auto* insert = std::get_if<sql::Insert>(&statement.node)) {
        insert->overwrite = false;
        insert->deleting.reset();
      }
      const Row counts = dispatch(statement).rows.at(0);
      for (std::size_t i = 0; i < counts.size(); ++i) std::get<Int128>(total.rows.at(0).at(i)) += as_int64(counts[i]);
    }
    return total;
  }

  Result all_or_nothing() {
    SessionState& state = ctx_.state;
    const bool is_inside = state.transaction != nullptr;
    execution::execute(ctx_, sql::TransactionControl::Begin);
    const storage::Transaction::Savepoint before = state.transaction->savepoint();
    try {
      Result total = row_by_row();
      if (!is_inside && state.parameters.autocommit) commit_open(state);
      return total;
    } catch (...) {
      // If the earlier rows cannot be undone by themselves, the whole transaction ends with them.
      auto transaction = std::move(state.transaction);
      if (is_inside) {
        transaction->rollback_to(before);
        state.transaction = std::move(transaction);
      }
      throw;
    }
  }

  const StatementContext& ctx_;
  const Parse& parse_;
  const Request* original_;
  Request request_;
  /// The decoders of the arrays that turned out to be dates or times, by bind variable.
  std::map<std::string, ArrayDecoder> times_;
};

}  // namespace

Result execute_for_rows(const StatementContext& ctx, const Parse& parse) {
  const sql::Statement statement = parse();
  const Verb verb = verb_of(statement);
  if (verb != Verb::Insert && verb != Verb::Update && verb != Verb::Delete && verb != Verb::Merge) {
    throw sql::unsupported("array binds outside INSERT, UPDATE, DELETE and MERGE");
  }
  authorize_statement(ctx, statement.node);
  return ArrayExecution(ctx, parse).execute(statement);
}

}  // namespace firn::session
