#include "files/avro_schema.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "files/inference.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/json.h"
#include "types/value_text.h"

namespace firn::files {
namespace {

using Kind = AvroType::Kind;

struct BaseType {
  std::string_view name;
  Type column;
};
/// The entries are in the order of Kind.
constexpr auto kBaseTypes = std::to_array<BaseType>({{"null", {}},
                                                     {"boolean", Type::boolean()},
                                                     {"int", Type::number()},
                                                     {"long", Type::number()},
                                                     {"float", Type::floating()},
                                                     {"double", Type::floating()},
                                                     {"bytes", Type::binary()},
                                                     {"string", Type::varchar()},
                                                     {"fixed", Type::binary()},
                                                     {"enum", Type::varchar()},
                                                     {"array", Type::array()},
                                                     {"map", Type::object()},
                                                     {"record", Type::object()}});

struct LogicalType {
  std::string_view name;
  Kind kind;
  Type column;
  std::int64_t unit;
};
constexpr auto kTimeTypes = std::to_array<LogicalType>({
    {"date", Kind::Int, Type::date(), 1},
    {"time-millis", Kind::Int, Type::time(), 1'000'000},
    {"time-micros", Kind::Long, Type::time(), 1000},
    {"timestamp-millis", Kind::Long, Type::timestamp_ltz(), 1'000'000},
    {"timestamp-micros", Kind::Long, Type::timestamp_ltz(), 1000},
    {"timestamp-nanos", Kind::Long, Type::timestamp_ltz(), 1},
    {"local-timestamp-millis", Kind::Long, Type::timestamp_ntz(), 1'000'000},
    {"local-timestamp-micros", Kind::Long, Type::timestamp_ntz(), 1000},
    {"local-timestamp-nanos", Kind::Long, Type::timestamp_ntz(), 1},
});

std::optional<AvroType> base_type(std::string_view name) {
  const auto* found = std::ranges::find(kBaseTypes, name == "error" ? "record" : name, &BaseType::name);
  if (found == kBaseTypes.end()) return std::nullopt;
  return AvroType{static_cast<Kind>(found - kBaseTypes.begin()), found->column};
}

std::string_view required(std::string_view object, std::string_view key) {
  const std::optional<std::string_view> value = json::member(object, key);
  if (!value) throw Malformed();
  return *value;
}

int count_in(std::string_view json) {
  const std::optional<Int128> count = parse_digits(json, 0);
  if (!count || *count < 0 || !fits_precision(*count, 9)) throw Malformed();
  return static_cast<int>(*count);
}

/// As Avro prescribes, a logical type that is unknown or does not suit its base type is ignored.
void apply_logical_type(AvroType& type, std::string_view json) {
  const std::string name = json::unquote(json::member(json, "logicalType").value_or(json::kNull));
  if (name == "decimal" && (type.kind == Kind::Bytes || type.kind == Kind::Fixed)) {
    const int precision = count_in(json::member(json, "precision").value_or("0"));
    const int scale = count_in(json::member(json, "scale").value_or("0"));
    if (precision > 0 && scale <= precision) type.column = Type::number(precision, scale);
  }
  const auto* time = std::ranges::find(kTimeTypes, name, &LogicalType::name);
  if (time == kTimeTypes.end() || time->kind != type.kind) return;
  type.column = time->column;
  type.unit = time->unit;
}

/// A union with null is how Avro says that a column is nullable.
Type column_of_union(const std::vector<const AvroType*>& branches) {
  Type column;
  for (const AvroType* branch : branches) {
    if (branch->kind == Kind::Null) continue;
    column = column.kind == TypeKind::Null || column == branch->column ? branch->column : Type::variant();
  }
  return column;
}

std::string full_name(const std::string& name, const std::string& space) {
  return space.empty() || name.find('.') != std::string::npos ? name : space + '.' + name;
}

/// Decodes one value. A few bytes can claim any depth or any number of nulls, so both are limited.
class ValueDecoder {
 public:
  explicit ValueDecoder(ByteReader& reader) : reader_(reader) {}

  std::string value(const AvroType& type, int depth) {
    constexpr int kDeepest = 1000;
    if (depth > kDeepest) throw Error(errc::kBadJson, "A value is nested too deeply.");
    switch (type.kind) {
      case Kind::Array:
      case Kind::Map:
        return collection(type, depth);
      case Kind::Record: {
        json::Members members;
        for (std::size_t i = 0; i < type.names.size(); ++i) {
          spend(type.names[i].size());
          members.emplace_back(type.names[i], value(*type.parts[i], depth + 1));
        }
        return json::object(std::move(members));
      }
      case Kind::Union:
        return value(*chosen(type.parts), depth);
      default:
        break;
    }
    std::string text = scalar(type);
    spend(text.size());
    return text;
  }

 private:
  void spend(std::size_t bytes) {
    constexpr std::size_t kMostBytes = std::size_t{128} << 20U;
    size_ += bytes + 2;
    if (size_ > kMostBytes) throw Error(errc::kTooLong, "A record is longer than 128 MB.");
  }

  template <class Item>
  const Item& chosen(const std::vector<Item>& items) {
    const auto index = static_cast<std::uint64_t>(reader_.zigzag());
    if (index >= items.size()) throw Malformed();
    return items[index];
  }

  std::string_view sized_bytes() { return reader_.take(static_cast<std::uint64_t>(reader_.zigzag())); }

  template <class Float>
  std::string floating() {
    Float number = 0;
    std::memcpy(&number, reader_.take(sizeof number).data(), sizeof number);
    return json::floating(number + 0.0);
  }

  std::string integer(const AvroType& type) {
    const Int128 count = Int128{reader_.zigzag()} * type.unit;
    if (type.column.kind == TypeKind::Date) checked_time(count * kMicrosPerDay);
    if (type.column.is_timestamp()) checked_time(count / kNanosPerMicro);
    if (type.column.kind == TypeKind::Time && (count < 0 || count >= Int128{kMicrosPerDay} * kNanosPerMicro))
      throw Malformed();
    return variant_of(count, type.column);
  }

  std::string scalar(const AvroType& type) {
    switch (type.kind) {
      case Kind::Boolean:
        return json::boolean(reader_.byte() != 0);
      case Kind::Int:
      case Kind::Long:
        return integer(type);
      case Kind::Float:
        return floating<float>();
      case Kind::Double:
        return floating<double>();
      case Kind::Bytes:
      case Kind::Fixed: {
        const std::string_view bytes = type.kind == Kind::Fixed ? reader_.take(type.size) : sized_bytes();
        if (type.column.kind == TypeKind::Number) return exact_decimal(bytes, type.column.scale);
        return variant_of(std::string(bytes), type.column);
      }
      case Kind::String:
        return json::string(sized_bytes());
      case Kind::Enum:
        return json::string(chosen(type.names));
      default:
        return std::string(json::kNull);
    }
  }

  /// Items come in blocks, each after its count. A negative count is followed by the block's size in bytes.
  std::string collection(const AvroType& type, int depth) {
    json::Members members;
    std::vector<std::string> elements;
    for (Int128 count = reader_.zigzag(); count != 0; count = reader_.zigzag()) {
      if (count < 0) reader_.zigzag();
      for (Int128 left = count < 0 ? -count : count; left > 0; --left) {
        spend(0);
        if (type.kind == Kind::Array) {
          elements.push_back(value(*type.parts.front(), depth + 1));
        } else {
          const std::string_view key = sized_bytes();
          members.emplace_back(key, value(*type.parts.front(), depth + 1));
        }
      }
    }
    return type.kind == Kind::Array ? json::array(elements) : json::object(std::move(members));
  }

  ByteReader& reader_;
  std::size_t size_ = 0;
};

}  // namespace

AvroSchema::AvroSchema(std::string_view json) {
  const std::optional<std::string> canonical = json::parse(json, nullptr, true);
  if (!canonical) throw Malformed();
  root_ = parse(*canonical, "");
}

const AvroType* AvroSchema::parse(std::string_view json, const std::string& space) {
  if (json::kind_of(json) == json::Kind::Object) return parse_object(json, space);
  if (json::kind_of(json) == json::Kind::Array) {
    AvroType& type = types_.emplace_back(AvroType{Kind::Union});
    for (const std::string_view branch : json::elements(json)) type.parts.push_back(parse(branch, space));
    type.column = column_of_union(type.parts);
    return &type;
  }
  const std::string name = json::unquote(json);
  if (const auto primitive = base_type(name); primitive && primitive->kind <= Kind::String)
    return &types_.emplace_back(*primitive);
  for (const std::string& candidate : {full_name(name, space), name}) {
    if (const auto found = named_.find(candidate); found != named_.end()) return found->second;
  }
  throw Malformed();
}

const AvroType* AvroSchema::parse_object(std::string_view json, std::string space) {
  const std::optional<AvroType> base = base_type(json::unquote(required(json, "type")));
  if (!base) return parse(required(json, "type"), space);
  AvroType& type = types_.emplace_back(*base);
  apply_logical_type(type, json);
  if (type.kind == Kind::Record || type.kind == Kind::Enum || type.kind == Kind::Fixed) {
    if (const auto own = json::member(json, "namespace"); own && own != json::kNull) space = json::unquote(*own);
    const std::string name = full_name(json::unquote(required(json, "name")), space);
    named_[name] = &type;
    const std::size_t dot = name.rfind('.');
    space = dot == std::string::npos ? "" : name.substr(0, dot);
  }
  if (type.kind == Kind::Fixed) type.size = static_cast<std::uint64_t>(count_in(required(json, "size")));
  if (type.kind == Kind::Array || type.kind == Kind::Map)
    type.parts = {parse(required(json, type.kind == Kind::Array ? "items" : "values"), space)};
  if (type.kind == Kind::Enum) {
    for (const std::string_view symbol : json::elements(required(json, "symbols")))
      type.names.push_back(json::unquote(symbol));
  }
  if (type.kind == Kind::Record) {
    for (const std::string_view field : json::elements(required(json, "fields"))) {
      type.names.push_back(json::unquote(required(field, "name")));
      type.parts.push_back(parse(required(field, "type"), space));
    }
  }
  return &type;
}

std::string AvroSchema::decode(ByteReader& reader) const { return ValueDecoder(reader).value(*root_, 0); }

}  // namespace firn::files
