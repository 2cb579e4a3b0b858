#pragma once

#include "execution/binds/values.h"
#include "plan/file_source.h"

// Streams the rows of array binds to the engine.
namespace firn::execution {

struct DecodedArray {
  const BindArray* array = nullptr;
  ArrayDecoder decoder;
};

/// Gives the engine a row at a time: the row's number, and then a value of each array. The next block of rows is
/// decoded on another thread while the engine stores the last. The arrays must outlive the result.
plan::Feed::Next array_feed(const std::vector<DecodedArray>& arrays, std::size_t rows);

}  // namespace firn::execution
