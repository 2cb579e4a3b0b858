#include "engine/trino/stored_column.h"

#include "engine/trino/scalar/moments.h"

namespace firn::engine::trino {

std::vector<std::string> StoredColumn::names() const {
  return has_nanoseconds ? std::vector{name, nanoseconds_name()} : std::vector{name};
}

Sql StoredColumn::stored_type() const {
  if (!type.counts_nanoseconds()) return print_type(type);
  return type.kind == TypeKind::Time ? "TIME(6)" : "TIMESTAMP(6)";
}

Sql StoredColumn::read() const {
  if (!type.has_time_of_day()) return name;
  const Sql nanos = has_nanoseconds ? "coalesce(" + nanoseconds_name() + ",0)" : "0";
  if (type.kind == TypeKind::TimestampTz)
    return fill("CAST((@0*1000+@1)*4096+@2 AS DECIMAL(38,0))", {instant_in(name), nanos, offset_bits(name)});
  // Trino still skips files by a column under a plain cast.
  if (!has_nanoseconds) return fill("CAST(@0 AS @1)", {name, print_type(type)});
  return fill("CAST(concat(CAST(@0 AS VARCHAR),lpad(CAST(@1 AS VARCHAR),3,'0')) AS @2)",
              {name, nanos, print_type(type)});
}

std::vector<Sql> StoredColumn::written(FieldId field, const Sql& value) const {
  // A negative zero is stored as zero: they compare equal, so an update from one to the other would be no change.
  if (!type.has_time_of_day())
    return {fill("CAST(@0@1 AS @2)", {value, type.kind == TypeKind::Float ? "+0e0" : "", stored_type()})};
  const bool zoned = type.kind == TypeKind::TimestampTz;
  const Sql nanos = zoned ? fill("CAST((@0%1000+1000)%1000 AS INTEGER)", {instant_in(value)})
                          : fill("CAST(substr(CAST(@0 AS VARCHAR),-3) AS INTEGER)", {value});
  const Sql micros = zoned ? fill("CAST(CAST((@0-@1)/1000 AS DECIMAL(38,0))*4096+@2 AS DECIMAL(38,0))",
                                  {instant_in(value), nanos, offset_bits(value)})
                           : fill(R"(CAST(regexp_replace(CAST(@0 AS VARCHAR),'...\z') AS @1))", {value, stored_type()});
  if (has_nanoseconds) return {micros, nanos};
  const Sql no_room = failure(errc::kNoRoomForNanoseconds, print_string(std::to_string(raw(field))));
  if (zoned) return {fill("IF(@0<>0,@1,@2)", {nanos, no_room, micros})};
  return {fill("IF(@0<>@1,@2,@0)", {fill("CAST(@0 AS @1)", {value, stored_type()}), value, no_room})};
}

}  // namespace firn::engine::trino
