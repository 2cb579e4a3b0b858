// The numbers of Parquet's fields and enumerators, from parquet.thrift, and the form of a file's end.
#pragma once

#include <cstdint>
#include <string_view>

#include "files/byte_reader.h"

namespace firn::files::parquet {

inline constexpr int kFileSchema = 2;
inline constexpr int kFileRows = 3;
enum ElementField : std::uint8_t {
  kPhysicalType = 1,
  kTypeLength,
  kRepetition,
  kName,
  kChildCount,
  kConvertedType,
  kScale,
  kPrecision,
  kFieldId,
  kLogicalType,
};
enum PhysicalType : std::uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray, kFixedByteArray };
inline constexpr int kRequired = 0;
inline constexpr int kRepeated = 2;
inline constexpr int kConvertedText = 0;
inline constexpr int kConvertedDecimal = 5;
inline constexpr int kConvertedDate = 6;
inline constexpr int kConvertedInt8 = 15;
inline constexpr int kConvertedInt64 = 18;
inline constexpr int kLogicalDecimal = 5;
inline constexpr int kDecimalScale = 1;
inline constexpr int kDecimalPrecision = 2;
inline constexpr int kLogicalTime = 7;
inline constexpr int kLogicalTimestamp = 8;
inline constexpr int kIsAdjustedToUtc = 1;
inline constexpr int kUnit = 2;
inline constexpr int kNanos = 3;
inline constexpr int kLogicalVariant = 16;

inline constexpr std::string_view kMagic = "PAR1";
/// A file ends with its footer, the footer's size in four bytes, and the magic.
inline constexpr std::int64_t kTrailerSize = 8;

/// Throws Malformed unless the bytes are a trailer.
inline std::int64_t footer_size(std::string_view trailer) {
  if (!trailer.ends_with(kMagic)) throw Malformed();
  std::int64_t size = 0;
  for (std::size_t i = 4; i-- > 0;) size = (size * 256) + static_cast<unsigned char>(trailer[i]);
  return size;
}

}  // namespace firn::files::parquet
