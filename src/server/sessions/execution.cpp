#include "server/sessions/execution.h"

#include <fmt/core.h>

#include "base/error.h"
#include "execution/binds/values.h"
#include "execution/result_pages.h"
#include "execution/settings.h"
#include "server/sessions/file_routes.h"
#include "sql/splitter.h"

namespace firn::server {
namespace {

constexpr const char* kCountParameter = "MULTI_STATEMENT_COUNT";

class OwnQueries final : public execution::OtherQueries {
 public:
  OwnQueries(Queries& queries, const Query& asking) : queries_(queries), asking_(asking) {}

  [[nodiscard]] execution::ResultRef result(std::string_view query_id) const override {
    const QueryRef query = queries_.find(std::string(query_id), asking_.owner);
    if (!query) return nullptr;
    const OutcomeRef outcome = query->wait();
    if (outcome && outcome->result) return outcome->result;
    if (outcome && !outcome->failed) throw Error(*outcome->error);
    throw Error(no_such_query(query_id).code(), fmt::format("Query {} has no result because it {}.", query_id,
                                                            outcome ? "failed" : "is still running"));
  }
  bool cancel(std::string_view query_id) override {
    const QueryRef query = queries_.find(std::string(query_id), asking_.owner);
    return query && query->cancel();
  }
  int cancel_all(SessionId session) override { return queries_.cancel_session(session, asking_.owner, &asking_); }

 private:
  Queries& queries_;
  const Query& asking_;
};

bool wants_arrow(const Connection& connection, const execution::Result& result) {
  // This connector garbles the numbers in chunks of JSON, if only some of the chunks have one that is past 64 bits.
  if (connection.is_python_5 && result.pages) return true;
  const execution::Parameters& parameters = result.settings->parameters;
  const std::string& client = connection.client;
  std::string name;
  if (connection.is_python()) name = "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT";
  if (client == "JDBC") name = "JDBC_QUERY_RESULT_FORMAT";
  if (client == "Go") name = "GO_QUERY_RESULT_FORMAT";
  if (name.empty()) return false;
  if (!parameters.is_set(name) && parameters.is_set("QUERY_RESULT_FORMAT")) name = "QUERY_RESULT_FORMAT";
  return parameters.text(name) == "ARROW";
}

Outcome succeeded(const execution::ResultRef& result, const Submission& submission, const std::stop_token& stop) {
  Encoding encoding{result->verb == execution::Verb::Select && wants_arrow(*submission.connection, *result),
                    submission.style};
  for (std::size_t i = 0; result->pages && i < result->pages->pages().size(); ++i) {
    if (stop.stop_requested()) throw cancelled_error();
    encoding.page_bytes.push_back(encoding.arrow ? result->pages->pages()[i].bytes
                                                 : rows_json(*result, result->pages->read(i), encoding.style).size());
  }
  Outcome outcome{.result = result, .encoding = std::move(encoding)};
  if (result->transfer) route_files(submission, outcome);
  return outcome;
}

std::size_t expected_statements(const Submission& submission) {
  const auto settings = submission.connection->session.settings();
  const std::string given = field(submission.message.parameters, kCountParameter);
  if (given.empty()) return std::stoul(settings->parameters.text(kCountParameter));
  execution::ParameterValues checked;
  execution::set_parameter(checked, {kCountParameter, given, true});
  return std::stoul(checked.at(kCountParameter));
}

void set_binds(execution::Request& request, const Submission& submission, const Query& query) {
  const std::string stage = field(submission.message.fields, "bindStage");
  const bool staged = !stage.empty() && !submission.describe_only;
  execution::BindArrays arrays = staged ? submission.connection->session.read_staged_binds(stage, {query.stop_token()})
                                        : submission.message.bindings;
  request.bindings = execution::first_values(arrays);
  if (staged || (!arrays.empty() && arrays.begin()->second->size() > 1)) request.arrays = std::move(arrays);
}

Outcome run_several(Queries& queries, const Query& query, const Submission& submission, execution::Request& request,
                    const std::vector<sql::StatementText>& statements) {
  session::Session& session = submission.connection->session;
  Outcome whole;
  // No statement is described, since describing one may need what an earlier one would have created.
  for (std::size_t i = 0; i < statements.size() && !request.describe_only; ++i) {
    const auto part = std::make_shared<Query>(*submission.connection, statements[i].text);
    const execution::ResultRef result =
        session.execute(statements[i].text, {query.stop_token(), {}, part->id}, request);
    request.binds_before += result->bind_count;
    whole.parts.emplace_back(part->id, result->verb);
    queries.add_part(part, succeeded(result, submission, query.stop_token()));
  }
  execution::Result summary{.columns = {{"multiple statement execution", Type::varchar()}},
                            .query_id = query.id,
                            .settings = session.settings()};
  if (!request.describe_only) summary.rows.push_back({std::string("Multiple statements executed successfully.")});
  whole.result = std::make_shared<const execution::Result>(std::move(summary));
  return whole;
}

Outcome run(Queries& queries, Query& query, const Submission& submission) {
  const std::vector<sql::StatementText> statements = sql::split_script(submission.sql);
  const std::size_t expected = expected_statements(submission);
  if (expected != 0 && !statements.empty() && statements.size() != expected) {
    throw Error(errc::kStatementCount,
                fmt::format("Actual statement count {} did not match the desired statement count {}.",
                            statements.size(), expected));
  }
  OwnQueries others(queries, query);
  execution::Request request{.sends_time_counts = submission.connection->is_python(),
                             .parameters = submission.message.parameters,
                             .describe_only = submission.describe_only,
                             .paged = true,
                             .moves_files = submission.moves_files && statements.size() == 1,
                             .others = &others,
                             .on_start = [&] { query.start(); }};
  request.parameters.erase(kCountParameter);
  set_binds(request, submission, query);
  if (statements.size() > 1) return run_several(queries, query, submission, request, statements);
  const std::string& text = statements.empty() ? submission.sql : statements.front().text;
  return succeeded(submission.connection->session.execute(text, {query.stop_token(), {}, query.id}, request),
                   submission, query.stop_token());
}

}  // namespace

Outcome execute(Queries& queries, Query& query, const Submission& submission) {
  try {
    return run(queries, query, submission);
  } catch (const Error& error) {
    return {.error = error, .failed = true};
  } catch (const std::bad_alloc&) {
    return {.error = Error(errc::kResource, "The statement ran out of memory."), .failed = true};
  } catch (const std::exception& failure) {
    return {.error = internal_error(failure.what()), .failed = true};
  }
}

}  // namespace firn::server
