#include "storage/migration.h"

#include <gmock/gmock.h>

#include "base/uuid.h"
#include "runtime/open.h"

namespace firn::storage {
namespace {

TEST(Migration, GoesOnWhereItFailedAndKeepsOlderVersionsOut) {
  const std::filesystem::path path = std::filesystem::path(testing::TempDir()) / random_uuid();
  std::vector<int> ran;
  const auto step = [&](int number) -> Migration {
    return [&, number](engine::Engine& /*engine*/, engine::Transaction& /*work*/) {
      ran.push_back(number);
      if (ran.size() == 2) throw cancelled_error();
      return std::vector<engine::Record>{{"note", std::to_string(number), "done"}};
    };
  };
  {
    Directory directory(path);
    const auto engine = runtime::open_engine({.directory = path});
    std::vector<Migration> steps = migrations();
    steps.insert(steps.end(), {step(1), step(2)});
    EXPECT_THROW(migrate(directory, *engine, steps), Error);
    migrate(directory, *engine, steps);
    migrate(directory, *engine, steps);
    EXPECT_THAT(ran, testing::ElementsAre(1, 2, 2));
    EXPECT_EQ(engine->records("note").size(), 2);
  }
  EXPECT_THAT([&] { const Directory again(path); }, testing::ThrowsMessage<Error>(testing::HasSubstr("newer")));
  std::filesystem::remove_all(path);
}

}  // namespace
}  // namespace firn::storage
