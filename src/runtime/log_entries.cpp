#include "runtime/log_entries.h"

#include <algorithm>
#include <bit>

#include "base/bytes.h"
#include "base/overloaded.h"

namespace firn::runtime {
namespace {

enum class EntryTag : std::uint8_t { Write, Undo, Purge, Drop };
enum class ColumnTag : std::uint8_t { Words, WideWords, Strings };

/// Words are stored as their distance from the least, in as few whole bytes as the greatest needs.
void put_words(ByteWriter& out, const Words& words) {
  const auto [least, greatest] = std::ranges::minmax(words);
  const auto base = static_cast<std::uint64_t>(least);
  const std::size_t width = (std::bit_width(static_cast<std::uint64_t>(greatest) - base) + 7) / 8;
  out.put(base);
  out.put(static_cast<std::uint8_t>(width));
  // Each value is written whole, and the next overwrites its unused bytes.
  char* next = out.extend((width * words.size()) + sizeof base);
  for (const std::int64_t word : words) {
    const std::uint64_t distance = static_cast<std::uint64_t>(word) - base;
    std::memcpy(next, &distance, sizeof distance);
    next += width;
  }
}

Words get_words(ByteReader& in, std::size_t rows) {
  const auto base = in.get<std::uint64_t>();
  const std::size_t width = in.get<std::uint8_t>();
  const std::uint64_t mask = width == sizeof base ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * width)) - 1;
  const char* bytes = in.take((width * rows) + sizeof base).data();
  Words words(rows);
  for (std::size_t row = 0; row < rows; ++row)
    words[row] = static_cast<std::int64_t>(base + (load<std::uint64_t>(bytes + (row * width)) & mask));
  return words;
}

template <class Values>
void put_raw(ByteWriter& out, const Values& values) {
  out.put_text({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values.front()});
}

template <class Values>
Values get_raw(ByteReader& in) {
  const std::string_view bytes = in.get_text();
  Values values(bytes.size() / sizeof(typename Values::value_type));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

void put_strings(ByteWriter& out, const Strings& texts) {
  Words sizes(texts.size());
  std::size_t total = 0;
  for (std::size_t row = 0; row < texts.size(); ++row) total += sizes[row] = texts[row].size;
  put_words(out, sizes);
  char* next = out.extend(total);
  for (const StringRef& text : texts) next += text.view().copy(next, text.size);
}

/// The long strings lie in the reader's bytes.
Strings get_strings(ByteReader& in, std::size_t rows) {
  Strings texts;
  texts.reserve(rows);
  for (const std::int64_t size : get_words(in, rows))
    texts.push_back(StringRef::of(in.take(static_cast<std::size_t>(size))));
  return texts;
}

void put_block(ByteWriter& out, const RowBlock& block) {
  out.put(std::uint64_t{block.rows});
  out.put(static_cast<std::uint32_t>(block.columns.size()));
  for (const ColumnVectorRef& column : block.columns) {
    put_raw(out, column->nulls);
    std::visit(Overloaded{[&](const Words& words) { out.put(ColumnTag::Words), put_words(out, words); },
                          [&](const WideWords& words) { out.put(ColumnTag::WideWords), put_raw(out, words); },
                          [&](const Strings& texts) { out.put(ColumnTag::Strings), put_strings(out, texts); }},
               column->values);
  }
}

RowBlock get_block(ByteReader& in) {
  RowBlock block{in.get<std::uint64_t>()};
  for (auto left = in.get<std::uint32_t>(); left > 0; --left) {
    ColumnVector column{.nulls = get_raw<Buffer<std::uint8_t>>(in)};
    switch (in.get<ColumnTag>()) {
      case ColumnTag::Words:
        column.values = get_words(in, block.rows);
        break;
      case ColumnTag::WideWords:
        column.values = get_raw<WideWords>(in);
        break;
      case ColumnTag::Strings:
        column.values = get_strings(in, block.rows);
        break;
    }
    block.columns.push_back(share(std::move(column)));
  }
  return block;
}

void put_write(ByteWriter& out, const Write& write) {
  out.put(write.stamp);
  out.put(static_cast<std::uint32_t>(write.layout.size()));
  for (const auto& [field, type] : write.layout) {
    out.put(field);
    out.put(static_cast<std::uint8_t>(type.kind));
    out.put(static_cast<std::uint8_t>(type.precision));
    out.put(static_cast<std::uint8_t>(type.scale));
    out.put(static_cast<std::int32_t>(type.length));
  }
  put_block(out, write.removed);
  put_block(out, write.added);
}

WriteRef get_write(ByteReader& in, StorageId table) {
  const auto stamp = in.get<Stamp>();
  engine::Layout layout(in.get<std::uint32_t>());
  for (auto& [field, type] : layout) {
    field = in.get<FieldId>();
    type.kind = static_cast<TypeKind>(in.get<std::uint8_t>());
    type.precision = in.get<std::uint8_t>();
    type.scale = in.get<std::uint8_t>();
    type.length = in.get<std::int32_t>();
  }
  RowBlock removed = get_block(in);
  return std::make_shared<const Write>(table, stamp, std::move(layout), std::move(removed), get_block(in));
}

Entry get_entry(ByteReader& in) {
  const auto table = in.get<StorageId>();
  switch (in.get<EntryTag>()) {
    case EntryTag::Write:
      return get_write(in, table);
    case EntryTag::Undo:
      return Undo{table, get_raw<std::vector<Stamp>>(in)};
    case EntryTag::Purge:
      return Purge{table, in.get<Stamp>()};
    case EntryTag::Drop:
      return Drop{table};
  }
  throw internal_error("The log has an entry of an unknown kind.");
}

}  // namespace

std::string encode_entries(const Entries& entries) {
  std::string bytes;
  ByteWriter out(bytes);
  for (const Entry& entry : entries) {
    out.put(table_of(entry));
    std::visit(Overloaded{[&](const WriteRef& write) {
                            bytes.reserve(bytes.size() + (write->bytes / 2));
                            out.put(EntryTag::Write);
                            put_write(out, *write);
                          },
                          [&](const Undo& undo) { out.put(EntryTag::Undo), put_raw(out, undo.stamps); },
                          [&](const Purge& purge) { out.put(EntryTag::Purge), out.put(purge.through); },
                          [&](const Drop& /*drop*/) { out.put(EntryTag::Drop); }},
               entry);
  }
  return bytes;
}

Entries decode_entries(std::string_view bytes) {
  Entries entries;
  for (ByteReader in(bytes); !in.is_done();) entries.push_back(get_entry(in));
  return entries;
}

}  // namespace firn::runtime
