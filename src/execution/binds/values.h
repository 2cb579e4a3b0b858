// What the texts of bind values mean.
#pragma once

#include <functional>

#include "base/error.h"
#include "execution/binds/bind_array.h"
#include "execution/request.h"

namespace firn::execution {

/// Returns the first value of each array. Throws if the arrays differ in length, or if a lone value is not of its type.
Bindings first_values(const BindArrays& arrays);

/// Returns one of an array's values, as a literal. It is text if it is not of the declared type, since some drivers
/// declare the type of the first value alone.
Variable array_value(const BindArray& array, BindText text);

/// How all of an array's texts become values of one type.
struct ArrayDecoder {
  Type type = Type::varchar();
  /// This is empty if the texts themselves are the values.
  std::function<Value(std::string_view)> decode;
};

/// Returns a decoder to the declared type, or to text if some value is not of that type.
ArrayDecoder declared_decoder(const BindArray& array);
/// Returns a decoder to the text that each value converts to by itself, whatever digits the others have.
ArrayDecoder text_decoder(const BindArray& array);
/// Returns a decoder to the narrowest NUMBER that holds every value exactly, or to FLOAT if none does. Returns nothing
/// if some value is not a number.
std::optional<ArrayDecoder> number_decoder(const BindArray& array);

}  // namespace firn::execution
