#include "introspection/health/health.h"

#include <gmock/gmock.h>

#include "base/manual_clock.h"
#include "refresh/graph_keeper.h"
#include "session/session.h"

namespace firn::introspection {
namespace {

using namespace std::chrono_literals;

/// A source that no connector runs, and for which the test reports, under a view and two dynamic tables.
class SourceHealth : public testing::Test {
 protected:
  SourceHealth() {
    for (const char* sql :
         {"CREATE TABLE orders (n INT)", "CREATE TABLE other (n INT)", "CREATE VIEW v AS SELECT n FROM orders",
          "CREATE DYNAMIC TABLE a TARGET_LAG = DOWNSTREAM AS SELECT n FROM v",
          "CREATE DYNAMIC TABLE b TARGET_LAG = '1 minute' AS SELECT n FROM a",
          "CREATE DYNAMIC TABLE c TARGET_LAG = '1 minute' AS SELECT n FROM other"})
      session_.execute(sql);
    catalog::Relation orders = session_.relation("orders");
    std::get<catalog::Table>(orders.payload).source = source_;
    catalog::Source source;
    static_cast<catalog::Object&>(source) = {source_, orders.parent, "SHOP", catalog::kAccountAdmin};
    source.tables = {{.id = orders.id, .fields = {orders.fields.front().id}}};
    refresh::edit_catalog(instance_.store(), [&](catalog::Catalog& catalog) {
      catalog.put(source);
      catalog.put(orders);
    });
  }

  Health health(const HealthQuestion& question = {}) { return health_of(session_.state(), question); }

  session::Instance instance_{{.clock = std::make_shared<ManualClock>(Instant(24h)), .schedule = false}};
  session::Session session_{instance_};
  tasks::JobBoard& jobs_ = instance_.services().jobs;
  ObjectId source_ = instance_.store().new_object_id();
};

TEST_F(SourceHealth, ATableIsAsLateAsItsSource) {
  jobs_.update(source_, [&](tasks::JobStatus& status) { status.behind_since = instance_.store().now() - 5min; });
  const Health found = health();
  for (const TableHealth& table : found.tables) {
    const bool reads_it = table.name.name != "C";
    EXPECT_EQ(table.is_late(), reads_it);
    EXPECT_EQ(table.lag == 5min, reads_it);
    EXPECT_EQ(table.lagging_source, reads_it ? "source FIRN.PUBLIC.SHOP" : "");
  }
  EXPECT_EQ(found.tables.size(), 3);
  EXPECT_EQ(health({.tables = {"b"}, .with_upstream = true}).jobs.size(), 1);
  EXPECT_EQ(health({.tables = {"c"}, .with_upstream = true}).jobs.size(), 0);
}

TEST_F(SourceHealth, AFailingSourceFallsBehind) {
  jobs_.note_failure(source_, "Source", "The slot is gone.", true, instance_.store().now() - 2min);
  EXPECT_EQ(state_of(health().jobs.at(0)), "stopped");
  EXPECT_EQ(health({.tables = {"b"}}).tables.at(0).source_lag, 2min);
}

TEST_F(SourceHealth, ARoleThatDoesNotSeeTheSourceIsNotToldItsName) {
  jobs_.note_failure(source_, "Source", "The slot is gone.", true, instance_.store().now() - 2min);
  for (const char* sql :
       {"CREATE ROLE r", "GRANT USAGE ON DATABASE firn TO ROLE r", "GRANT USAGE ON SCHEMA public TO ROLE r",
        "GRANT MONITOR ON DYNAMIC TABLE b TO ROLE r", "USE ROLE r"})
    session_.execute(sql);
  EXPECT_EQ(health().tables.at(0).lagging_source, "a source");
  EXPECT_TRUE(health().jobs.empty());
}

}  // namespace
}  // namespace firn::introspection
