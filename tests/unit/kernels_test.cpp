// Kernels run on the column batch, with no engine.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "base/error.h"
#include "columns/column_batch.h"
#include "kernels/call.h"
#include "types/calendar.h"

namespace firn {
namespace {

using plan::Function;
using Values = std::vector<Value>;
using namespace std::string_literals;

const Value kNull;
constexpr Type kText = Type::varchar();
constexpr Type kWhole = Type::number();

Value number(Int128 digits) { return digits; }

Values computed(Function function, const std::vector<Type>& types, const std::vector<Row>& rows, const Type& type) {
  ColumnBatch batch = ColumnBatch::of(rows, types.size());
  std::vector<kernels::Argument> arguments;
  arguments.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) arguments.push_back({&batch.columns[i], types[i]});
  const ColumnVector result = kernels::call(function, arguments, type, batch.rows(), batch.strings);
  Values values;
  for (std::size_t row = 0; row < result.size(); ++row) values.push_back(result.value(row, type));
  return values;
}

TEST(Kernels, ReadAndWriteShortAndLongStrings) {
  EXPECT_EQ(computed(Function::Upper, {kText}, {{kNull}, {"firn"s}, {"more than twelve bytes"s}}, kText),
            (Values{kNull, "FIRN"s, "MORE THAN TWELVE BYTES"s}));
  EXPECT_EQ(computed(Function::Upper, {kText}, {{kNull}}, kText), Values{kNull});
  EXPECT_EQ(computed(Function::Upper, {kText}, {}, kText), Values{});
}

TEST(Kernels, ReadAndWriteBooleans) {
  EXPECT_EQ(computed(Function::RegexpMatch, {kText, kText, kText}, {{"ab"s, "a."s, ""s}, {"b"s, "a."s, ""s}},
                     Type::boolean()),
            (Values{true, false}));
  EXPECT_EQ(computed(Function::Cast, {Type::boolean()}, {{false}, {true}}, kText), (Values{"false"s, "true"s}));
}

TEST(Kernels, ComputeAtTheScaleOfTheResult) {
  const Int128 large = Int128{3} << 80;
  EXPECT_EQ(computed(Function::Divide, {Type::number(38, 1), kWhole},
                     {{number(10), number(3)}, {number(large), number(3)}}, Type::number(38, 4)),
            (Values{number(3333), number(large / 3 * 1000)}));
  EXPECT_EQ(computed(Function::Divide, {Type::floating(), Type::floating()}, {{1.0, 4.0}}, Type::floating()),
            Values{0.25});
  EXPECT_THAT([] { computed(Function::Divide, {kWhole, kWhole}, {{number(1), number(0)}}, kWhole); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("Division by zero")));
}

TEST(Kernels, Cast) {
  const std::vector<Row> texts{{"1970-01-03 00:00:01.000000007"s}, {"soon"s}};
  const Int128 second = 1'000'000'000;
  EXPECT_EQ(computed(Function::TryCast, {kText}, texts, Type::date()), (Values{number(2), kNull}));
  EXPECT_EQ(computed(Function::TryCast, {kText}, texts, Type::timestamp_ntz()),
            (Values{number((172'801 * second) + 7), kNull}));
  EXPECT_EQ(computed(Function::TryCast, {kText}, texts, Type::timestamp_ntz(0)),
            (Values{number(172'801 * second), kNull}));
  EXPECT_THROW(computed(Function::Cast, {kText}, texts, Type::date()), Error);
  EXPECT_EQ(computed(Function::ParseTime, {kText, kText, kText, Type::boolean()},
                     {{"05/01/70"s, "DD/MM/YY"s, "UTC"s, false}}, Type::date()),
            Values{number(4)});
}

TEST(Kernels, AddToDatesAndTimes) {
  const auto unit = [](DatePart part) { return number(static_cast<int>(part)); };
  const Int128 hour = 3'600'000'000'000;
  EXPECT_EQ(computed(Function::AddTime, {kWhole, kWhole, Type::date()},
                     {{unit(DatePart::Month), number(1), number(30)}}, Type::date()),
            Values{number(58)});
  EXPECT_EQ(computed(Function::AddTime, {kWhole, kWhole, Type::time()},
                     {{unit(DatePart::Hour), number(2), number(23 * hour)}}, Type::time()),
            Values{number(hour)});
}

TEST(Kernels, SayWhichFunctionsTheyCover) {
  EXPECT_TRUE(kernels::can_call(Function::Multiply, kWhole));
  EXPECT_FALSE(kernels::can_call(Function::And, Type::boolean()));
}

TEST(ColumnBatch, OutlivesItsSourceAsACopyOrInAFile) {
  const std::vector<Type> types{kText, kWhole, Type::floating()};
  const std::vector<Row> rows{{kNull, number(1), 0.5},
                              {"more than twelve bytes"s, kNull, kNull},
                              {"short"s, number(Int128{-1} << 100), 2.0},
                              {"and another long string"s, number(2), 3.0}};
  ColumnBatch original = ColumnBatch::of(rows, types.size());
  const ColumnBatch copy = original;
  std::stringstream file;
  original.write(file);
  original.clear();
  for (const ColumnBatch& batch : {copy, ColumnBatch::read(file, types.size())}) {
    std::vector<Row> read;
    batch.append_to(read, types);
    EXPECT_EQ(read, rows);
  }
}

}  // namespace
}  // namespace firn
