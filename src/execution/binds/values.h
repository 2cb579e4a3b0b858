// What the texts of bind values mean.
#pragma once

#include <functional>

#include "base/error.h"
#include "execution/binds/bind_array.h"
#include "execution/request.h"

namespace firn::execution {

/// The first value of each array. Throws if the arrays differ in length, or if a lone value is not of its type.
Bindings first_values(const BindArrays& arrays);

/// One of an array's values, as a literal. It is text if it is not of the declared type, since some drivers declare the
/// type of the first value alone.
Variable array_value(const BindArray& array, BindText text);

/// How all of an array's texts become values of one type.
struct ArrayDecoder {
  Type type = Type::varchar();
  /// Empty if the texts are the values.
  std::function<Value(std::string_view)> decode;
};

/// Gives the declared type, or text if some value is not of that type.
ArrayDecoder declared_decoder(const BindArray& array);
/// Gives the text that each value converts to by itself, whatever digits the others have.
ArrayDecoder text_decoder(const BindArray& array);
/// Gives the narrowest NUMBER that holds every value exactly, or FLOAT if none does. Empty if some value is no number.
std::optional<ArrayDecoder> number_decoder(const BindArray& array);

}  // namespace firn::execution
