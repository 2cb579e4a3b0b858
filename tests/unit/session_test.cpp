#include "session/session.h"

#include <gtest/gtest.h>

#include "types/value_text.h"

namespace firn::session {
namespace {

std::string value_of(Session& session, const std::string& query) {
  const execution::ResultRef result = session.execute(query);
  return value_text(result->rows.at(0).at(0), result->columns.at(0).type);
}

int error_of(Session& session, const std::string& statement) {
  try {
    session.execute(statement);
  } catch (const Error& error) {
    return error.code().number;
  }
  return 0;
}

class Sessions : public testing::Test {
 public:
  Instance instance{{.schedule = false}};
  Session first{instance};
  Session second{instance};
};

TEST_F(Sessions, SeeOnlyWhatOthersHaveCommitted) {
  first.execute("CREATE TABLE t (n INT)");
  first.execute("BEGIN");
  second.execute("BEGIN");
  first.execute("INSERT INTO t VALUES (1)");
  second.execute("INSERT INTO t VALUES (10)");
  EXPECT_EQ(value_of(second, "SELECT SUM(n) FROM t"), "10");
  first.execute("COMMIT");
  EXPECT_EQ(value_of(second, "SELECT SUM(n) FROM t"), "11");
}

TEST_F(Sessions, AnInnerStatementSharesTheTransactionAndIsNotLogged) {
  first.execute("CREATE TABLE t (n INT)");
  first.execute("BEGIN");
  const std::size_t logged = instance.usage().queries.records().size();
  execution::SessionState state = first.state();
  const auto run_inside = [&](std::string_view text) {
    return instance.services().executor.execute(state, execution::parse_in_session(state, {text}), {});
  };
  EXPECT_EQ(run_inside("INSERT INTO t VALUES (7)").verb, execution::Verb::Insert);
  EXPECT_EQ(run_inside("EXECUTE IMMEDIATE 'SELECT * FROM t'").row_count(), 1U);
  EXPECT_EQ(instance.usage().queries.records().size(), logged);
  first.execute("ROLLBACK");
  EXPECT_EQ(value_of(first, "SELECT COUNT(*) FROM t"), "0");
}

TEST_F(Sessions, AWriterWaitsForTheTablesLock) {
  first.execute("CREATE TABLE t AS SELECT 1::INT AS n");
  first.execute("BEGIN");
  first.execute("UPDATE t SET n = n + 1");
  second.execute("ALTER SESSION SET LOCK_TIMEOUT = 0");
  EXPECT_EQ(error_of(second, "UPDATE t SET n = n * 10"), errc::kLockConflict.number);
  EXPECT_EQ(error_of(second, "DROP SCHEMA public"), errc::kLockConflict.number);
  first.execute("COMMIT");
  second.execute("UPDATE t SET n = n * 10");
  EXPECT_EQ(value_of(first, "SELECT n FROM t"), "20");
}

TEST_F(Sessions, TemporaryTablesArePrivateAndGoWithTheirSession) {
  const std::size_t objects = instance.store().catalog()->objects().size();
  {
    Session third(instance);
    third.execute("CREATE TEMPORARY TABLE t (n INT)");
    EXPECT_EQ(error_of(first, "SELECT * FROM t"), errc::kNoSuchRelation.number);
    EXPECT_TRUE(first.execute("SHOW TABLES")->rows.empty());
  }
  EXPECT_EQ(instance.store().catalog()->objects().size(), objects);
}

TEST_F(Sessions, AStatementTimeoutCancelsLongWork) {
  first.execute("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1");
  EXPECT_EQ(error_of(first, "SELECT MAX(RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 1e15))"), 630);
}

TEST_F(Sessions, TakeVeryLongStatements) {
  std::string rows = "(0)";
  std::string list = "0";
  for (int i = 1; i < 5000; ++i) {
    rows += ", (" + std::to_string(i) + ")";
    list += ", " + std::to_string(i * 2);
  }
  first.execute("CREATE TABLE t (n INT)");
  first.execute("INSERT INTO t VALUES " + rows);
  EXPECT_EQ(value_of(first, "SELECT COUNT(*) FROM t WHERE n IN (" + list + ")"), "2500");
}

}  // namespace
}  // namespace firn::session
