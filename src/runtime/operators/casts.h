// Changes of a column's form, and the call of a kernel. Each function may throw Declined.
#pragma once

#include "plan/function.h"
#include "runtime/operators/vector_operations.h"

namespace firn::runtime {

/// Returns whether `conformed` can turn one type's values into the other's.
bool conforms(const Type& from, const Type& to);
/// Returns the same values, in the form of another type of their kind.
ColumnVectorRef conformed(const ColumnVectorRef& values, const Type& from, const Type& to);
/// Returns the type in whose form two values compare.
Type common_type(const Type& first, const Type& second);

/// Returns the result of a cast that needs no kernel, and null for any other.
ColumnVectorRef plain_cast(const Typed& value, const Type& to);
/// Returns values whose order is SQL's for this type.
ColumnVectorRef sortable(const ColumnVectorRef& values, const Type& type, StringArena& arena);
/// Returns whether any of these VARIANTs holds an instant, which may be spelled in several ways.
bool has_instants(const ColumnVector& variants);

ColumnVectorRef call_kernel(plan::Function function, const std::vector<Typed>& arguments, const Type& result,
                            std::size_t rows, StringArena& arena);

}  // namespace firn::runtime
