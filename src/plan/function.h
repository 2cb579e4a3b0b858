#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace firn::plan {

/// What rules may assume about a scalar function.
enum class Behaviour : std::uint8_t {
  Total,     ///< The same arguments give the same result, and never an error.
  Fallible,  ///< The same arguments give the same result, or the same error.
  Volatile,  ///< Each call may give another result.
};

// The primitives that engines implement. Arguments arrive already coerced, and whatever a result depends on (a time
// zone, a format) is an argument. The names are stored in data directories, so they never change.
//
//   And, Or, Coalesce     two or more arguments
//   Case                  when, then, ..., else
//   In                    the value, then the list
//   Same                  IS NOT DISTINCT FROM
//   Add, Subtract, ...    NUMBER operands keep their own scales; the result has the expression's type
//   Cast, TryCast         to the expression's type. May also take a time zone (else UTC), then a prefix for errors
//   Clock                 TIMESTAMP_LTZ: a dynamic table's data timestamp
//   Fail                  error number, SQLSTATE, message: raises that error, when and only when it is evaluated
//   Fails                 whether its argument, which holds nothing volatile and no Fail, raises an error
//   ReadField             a file's text, a Spelling's code, a time zone: as types/field_text.h reads it
//   NullIf                the first argument, or NULL where it equals the second
//   Greatest, Least       skip NULLs
//   Let, Bound            Let evaluates a value once, and Bound stands for it in the body: see plan/variables.h
//   NextValue             an object's id, a field's, a start and a step: the next number of that durable counter
//   UserCall              a workers::Code as text, then its arguments. Gives text, or a table function's rows as an
//   ARRAY Sequence              0, 1, 2... with each number given once in a statement
#define FIRN_CORE_FUNCTIONS(X) \
  X(And, Total)                \
  X(Or, Total)                 \
  X(Not, Total)                \
  X(IsNull, Total)             \
  X(Same, Total)               \
  X(Equal, Total)              \
  X(NotEqual, Total)           \
  X(Less, Total)               \
  X(LessEqual, Total)          \
  X(Greater, Total)            \
  X(GreaterEqual, Total)       \
  X(In, Total)                 \
  X(Case, Total)               \
  X(Coalesce, Total)           \
  X(NullIf, Total)             \
  X(Greatest, Total)           \
  X(Least, Total)              \
  X(Let, Total)                \
  X(Bound, Total)              \
  X(Cast, Fallible)            \
  X(TryCast, Total)            \
  X(ReadField, Fallible)       \
  X(Clock, Total)              \
  X(Fail, Fallible)            \
  X(Fails, Total)              \
  X(Sequence, Volatile)        \
  X(NextValue, Volatile)       \
  X(Random, Volatile)          \
  X(Uuid, Volatile)            \
  X(UserCall, Fallible)        \
  X(VolatileUserCall, Volatile)

// Round takes a number of places and a Rounding. Fraction maps a whole number to an evenly spread FLOAT in [0, 1).
// PlainNumber(text, format, lenient) strips what a numeric format adds; if lenient, it gives NULL in place of an error.
// CombineBytes takes two BINARY values, 'AND', 'OR' or 'XOR', and the side on which to pad: 'LEFT', 'RIGHT' or ''.
// ShiftBytes takes a BINARY, a count of bits and whether to go left. FloatText is rounded_float_text.
// HashForm gives a VARIANT in which whole FLOATs have become NUMBERs, and instants are in UTC.
#define FIRN_NUMBER_FUNCTIONS(X) \
  X(Add, Fallible)               \
  X(Subtract, Fallible)          \
  X(Multiply, Fallible)          \
  X(Divide, Fallible)            \
  X(Modulo, Fallible)            \
  X(Negate, Total)               \
  X(Abs, Total)                  \
  X(Sign, Total)                 \
  X(Round, Fallible)             \
  X(RoundFloat, Total)           \
  X(Power, Fallible)             \
  X(Sqrt, Fallible)              \
  X(Cbrt, Total)                 \
  X(Exp, Total)                  \
  X(Ln, Fallible)                \
  X(Log, Fallible)               \
  X(Sin, Fallible)               \
  X(Cos, Fallible)               \
  X(Tan, Fallible)               \
  X(Asin, Fallible)              \
  X(Acos, Fallible)              \
  X(Atan, Total)                 \
  X(Atan2, Total)                \
  X(Sinh, Total)                 \
  X(Cosh, Total)                 \
  X(Tanh, Total)                 \
  X(Asinh, Total)                \
  X(Acosh, Fallible)             \
  X(Atanh, Fallible)             \
  X(Factorial, Fallible)         \
  X(Zipf, Fallible)              \
  X(BitAnd, Fallible)            \
  X(BitOr, Fallible)             \
  X(BitXor, Fallible)            \
  X(ShiftLeft, Fallible)         \
  X(ShiftRight, Fallible)        \
  X(CombineBytes, Fallible)      \
  X(ShiftBytes, Fallible)        \
  X(Hash, Total)                 \
  X(HashForm, Total)             \
  X(Fraction, Total)             \
  X(FloatText, Total)            \
  X(FormatNumber, Fallible)      \
  X(FormatFloat, Fallible)       \
  X(PlainNumber, Fallible)

// Positions count characters from 1. Encode and Decode go between BINARY and text, in an encoding named by an argument.
// BytesAsText gives a character for each byte, so that the functions of text serve BINARY too.
#define FIRN_TEXT_FUNCTIONS(X) \
  X(Concat, Total)             \
  X(Length, Total)             \
  X(ByteLength, Total)         \
  X(Upper, Total)              \
  X(Lower, Total)              \
  X(TrimStart, Total)          \
  X(TrimEnd, Total)            \
  X(TrimBoth, Total)           \
  X(Substring, Total)          \
  X(Right, Total)              \
  X(Replace, Total)            \
  X(Position, Total)           \
  X(StartsWith, Total)         \
  X(EndsWith, Total)           \
  X(Contains, Total)           \
  X(Like, Total)               \
  X(ILike, Total)              \
  X(LikeEscaped, Fallible)     \
  X(ILikeEscaped, Fallible)    \
  X(PadStart, Fallible)        \
  X(PadEnd, Fallible)          \
  X(Repeat, Fallible)          \
  X(Reverse, Total)            \
  X(SplitPart, Total)          \
  X(Split, Total)              \
  X(Tokenize, Total)           \
  X(Translate, Total)          \
  X(InitCap, Total)            \
  X(CodePoint, Total)          \
  X(FirstByte, Total)          \
  X(Character, Fallible)       \
  X(EditDistance, Total)       \
  X(JaroWinkler, Total)        \
  X(Soundex, Total)            \
  X(RandomText, Fallible)      \
  X(ParseUrl, Fallible)        \
  X(ParseIp, Fallible)         \
  X(NameUuid, Fallible)        \
  X(BytesAsText, Total)        \
  X(TextAsBytes, Total)        \
  X(Digest, Fallible)          \
  X(Encode, Fallible)          \
  X(Decode, Fallible)          \
  X(Utf8Text, Fallible)        \
  X(RegexpMatch, Fallible)     \
  X(RegexpCount, Fallible)     \
  X(RegexpPosition, Fallible)  \
  X(RegexpFind, Fallible)      \
  X(RegexpFindAll, Fallible)   \
  X(RegexpReplace, Fallible)

// These take a DATE, TIME or TIMESTAMP_NTZ, and a DatePart by its number. Time zones enter through Cast alone.
// ParseTime takes text, a format, a time zone and whether to be lenient. It may also take the start of the century for
// YY, and whether ISO 8601 will do in place of the format.
#define FIRN_TIME_FUNCTIONS(X) \
  X(Extract, Total)            \
  X(AddTime, Fallible)         \
  X(CountTime, Total)          \
  X(TruncateTime, Fallible)    \
  X(LastDay, Fallible)         \
  X(MakeDate, Fallible)        \
  X(ZoneOffset, Total)         \
  X(WithOffset, Total)         \
  X(FormatTime, Fallible)      \
  X(ParseTime, Fallible)

// Elements, and values to put in an array or object, are VARIANT. MakeObject takes an array of [key, value] pairs.
// Transform, KeepWhere and Reduce bind variables (plan/variables.h) to VARIANTs: an element, and for Reduce before it
// the result so far. ArraysZip and ArrayUnion take an array of arrays. ByInstants is json::by_instants.
// ParseJsonLastKey lets a key repeat. Elements are matched by value: an exact number equals a FLOAT of its size.
// ParseXml and CheckXml also take whether to keep numbers as text. In MapConcat, the second map's values count.
// StructuredCast is built by plan/structured_cast.h.
#define FIRN_VARIANT_FUNCTIONS(X) \
  X(ParseJson, Fallible)          \
  X(ParseJsonLastKey, Fallible)   \
  X(CheckJson, Total)             \
  X(ToJson, Total)                \
  X(TypeOf, Total)                \
  X(ByInstants, Total)            \
  X(Member, Total)                \
  X(Element, Fallible)            \
  X(Path, Fallible)               \
  X(MakeArray, Total)             \
  X(ArraySize, Total)             \
  X(ArrayConcat, Total)           \
  X(ArraySlice, Total)            \
  X(ArrayPosition, Total)         \
  X(ArrayRemove, Total)           \
  X(ArrayDistinct, Total)         \
  X(ArraySort, Total)             \
  X(ArrayReverse, Total)          \
  X(ArrayFlatten, Fallible)       \
  X(ArrayIntersect, Total)        \
  X(ArrayExcept, Total)           \
  X(ArrayRange, Fallible)         \
  X(ArrayJoin, Total)             \
  X(ArrayRepeat, Fallible)        \
  X(ArraysZip, Total)             \
  X(ArraysToObject, Fallible)     \
  X(ArrayUnion, Total)            \
  X(TopCounts, Total)             \
  X(Transform, Total)             \
  X(KeepWhere, Total)             \
  X(Reduce, Total)                \
  X(MemberOfAnyCase, Total)       \
  X(MakeObject, Fallible)         \
  X(ObjectKeys, Total)            \
  X(ObjectInsert, Fallible)       \
  X(ObjectSelect, Total)          \
  X(MapConcat, Fallible)          \
  X(MapEntries, Fallible)         \
  X(StructuredCast, Fallible)     \
  X(ParseXml, Fallible)           \
  X(CheckXml, Total)              \
  X(XmlChild, Total)              \
  X(ToXml, Fallible)

// Only the embedded engine has these, with which refreshes keep statistics and recursions. Moments are the BINARY form
// of types/moments.h, and NULL stands for those of no values.
//
//   AddMoments                two moments, and whether to subtract the second
//   ...FromMoments            moments, a Statistic by its number, and the scale of the values
//   PercentileRank            a count, a fraction, whether it is discrete, and whether the high rank is wanted
//   PathHash                  whole numbers: a hash of them that a counter holds
//   Interpolate...            the values at those two ranks, the count and the fraction
#define FIRN_REFRESH_FUNCTIONS(X) \
  X(AddMoments, Total)            \
  X(FromMoments, Total)           \
  X(NumberFromMoments, Fallible)  \
  X(PercentileRank, Total)        \
  X(PathHash, Total)              \
  X(Interpolate, Total)           \
  X(InterpolateFloat, Total)

#define FIRN_SCALAR_FUNCTIONS(X) \
  FIRN_CORE_FUNCTIONS(X)         \
  FIRN_NUMBER_FUNCTIONS(X)       \
  FIRN_TEXT_FUNCTIONS(X)         \
  FIRN_TIME_FUNCTIONS(X)         \
  FIRN_VARIANT_FUNCTIONS(X)      \
  FIRN_REFRESH_FUNCTIONS(X)

enum class Function : std::uint16_t {
#define FIRN_ENUMERATOR(name, behaviour) name,
  FIRN_SCALAR_FUNCTIONS(FIRN_ENUMERATOR)
#undef FIRN_ENUMERATOR
};

// Aggregates, which also serve over a window, then the functions that need one. Over no rows Count gives 0 and every
// other aggregate NULL. Count without arguments is COUNT(*). The second column says whether the result depends on
// the order of the rows; where it does not, it must depend on the multiset of rows alone.
//
//   ArrayAgg, ListAgg     skip NULLs, and convert their argument themselves. ListAgg also takes a separator
//   First                 the argument in the first row, NULL or not
//   Mode                  the least of the most frequent values
//   Percentile...         the value, then a FLOAT literal: the fraction, negative to count from the top
//   Variance..., Kurtosis of NUMBERs, may give a NUMBER. These and Skew are the only statistics that take one
//   Lag, Lead             the value, the offset, the default
//   Moments...            the moments of numbers up to a degree, of pairs of FLOATs, or of other moments; never NULL
#define FIRN_AGGREGATE_FUNCTIONS(X) \
  X(Count, false)                   \
  X(Sum, false)                     \
  X(Avg, false)                     \
  X(Min, false)                     \
  X(Max, false)                     \
  X(ArrayAgg, true)                 \
  X(ListAgg, true)                  \
  X(First, true)                    \
  X(Mode, false)                    \
  X(PercentileCont, false)          \
  X(PercentileDisc, false)          \
  X(VarianceSample, false)          \
  X(VariancePopulation, false)      \
  X(CovarianceSample, false)        \
  X(CovariancePopulation, false)    \
  X(Correlation, false)             \
  X(Skew, false)                    \
  X(Kurtosis, false)                \
  X(Moments1, false)                \
  X(Moments2, false)                \
  X(Moments4, false)                \
  X(MomentsOfPairs, false)          \
  X(MomentsOfMoments, false)        \
  X(BitAnd, false)                  \
  X(BitOr, false)                   \
  X(BitXor, false)                  \
  X(RowNumber, true)                \
  X(Rank, false)                    \
  X(DenseRank, false)               \
  X(PercentRank, false)             \
  X(CumeDist, false)                \
  X(Ntile, true)                    \
  X(Lag, true)                      \
  X(Lead, true)                     \
  X(FirstValue, true)               \
  X(LastValue, true)                \
  X(NthValue, true)

enum class AggregateFunction : std::uint8_t {
#define FIRN_ENUMERATOR(name, ordered) name,
  FIRN_AGGREGATE_FUNCTIONS(FIRN_ENUMERATOR)
#undef FIRN_ENUMERATOR
};

std::string_view name_of(Function function);
std::string_view name_of(AggregateFunction function);
Behaviour behaviour_of(Function function);
constexpr bool is_user_call(Function function) {
  return function == Function::UserCall || function == Function::VolatileUserCall;
}
bool depends_on_order(AggregateFunction function);

}  // namespace firn::plan
