// How the values of the lake's files and tables become Firn's, and the other way.
#pragma once

#include "engine/trino/scalar/scalar.h"
#include "plan/lake_rows.h"

namespace firn::engine::trino {

/// Returns the column's value, in the type that print_type gives. `name` is how the table calls it.
Sql print_lake_value(const plan::LakeColumn& column, const Sql& name);
/// Returns the column that a raw Parquet file of the embedded engine has for this type.
plan::LakeColumn raw_column(std::string name, const Type& type, int id);
/// Takes the name of a type as Trino reports it. Throws if Firn has none like it.
plan::LakeColumn column_of_trino_type(std::string name, const std::string& type);
/// Returns a value as another program would expect it, in a type that Iceberg has.
Sql print_for_readers(const plan::Column& column);

}  // namespace firn::engine::trino
