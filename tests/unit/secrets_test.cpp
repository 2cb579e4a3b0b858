#include "access/secrets.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "base/uuid.h"
#include "session/session.h"

namespace firn::access {
namespace {

class Secrets : public testing::Test {
 public:
  ~Secrets() override { std::filesystem::remove_all(folder); }

  /// Opens the directory, runs the statements, and reads the secret S with the role that they leave in use.
  [[nodiscard]] Credential read_after(std::initializer_list<const char*> statements) const {
    session::Instance instance({.directory = folder, .schedule = false});
    session::Session session(instance);
    for (const char* statement : statements) session.execute(statement);
    const catalog::CatalogRef catalog = instance.store().catalog();
    return read_secret(instance.store(), session.names(*catalog), {{"S"}});
  }

  std::filesystem::path folder = std::filesystem::temp_directory_path() / ("firn-" + random_uuid());
};

constexpr const char* kCreate = "CREATE SECRET s TYPE = PASSWORD USERNAME = 'ann' PASSWORD = 'first'";

TEST_F(Secrets, AreReadBackAfterARestart) {
  EXPECT_EQ(read_after({kCreate}).value, "first");
  EXPECT_EQ(read_after({}).value, "first");
  const Credential changed = read_after({"ALTER SECRET s SET PASSWORD = 'second'"});
  EXPECT_EQ(changed.username + " " + changed.value, "ann second");
}

TEST_F(Secrets, TakeReadAndNotJustUsage) {
  EXPECT_THROW(std::ignore = read_after({kCreate, "GRANT USAGE ON SECRET s TO sysadmin", "USE ROLE sysadmin"}), Error);
  EXPECT_EQ(read_after({"GRANT READ ON SECRET s TO sysadmin", "USE ROLE sysadmin"}).value, "first");
}

TEST_F(Secrets, CannotBeReadWithoutTheirKey) {
  std::ignore = read_after({kCreate});
  std::filesystem::remove(folder / "SECRET_KEY");
  EXPECT_THROW(std::ignore = read_after({}), Error);
  EXPECT_THROW(std::ignore = read_after({"CREATE SECRET other TYPE = SYMMETRIC_KEY ALGORITHM = GENERIC"}), Error);
  EXPECT_EQ(read_after({"ALTER SECRET s SET PASSWORD = 'again'"}).value, "again");
}

}  // namespace
}  // namespace firn::access
