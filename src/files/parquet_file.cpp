#include "files/parquet_file.h"

#include <fmt/core.h>

#include <fstream>

#include "files/byte_file.h"
#include "files/byte_reader.h"
#include "files/column_profile.h"
#include "files/folder.h"
#include "files/parquet_numbers.h"
#include "files/writer.h"
#include "plan/build.h"
#include "types/json.h"

namespace firn::files {
namespace {

namespace fs = std::filesystem;

using parquet::kMagic;
using parquet::kTrailerSize;

std::string read_footer(const fs::path& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::int64_t file_size = file.tellg();
  const auto bytes_before = [&](std::int64_t end, std::int64_t size) {
    if (size > end) throw Malformed();
    std::string bytes(static_cast<std::size_t>(size), '\0');
    if (!file.seekg(end - size).read(bytes.data(), size)) throw Malformed();
    return bytes;
  };
  return bytes_before(file_size - kTrailerSize, parquet::footer_size(bytes_before(file_size, kTrailerSize)));
}

/// Readers find the footer from the end of the file, so the old footer can stay where it is.
void append_footer(const fs::path& path, std::string footer) {
  const std::size_t size = footer.size();
  for (unsigned shift = 0; shift < 32; shift += 8) footer += static_cast<char>(size >> shift);
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << footer << kMagic << std::flush))
    throw Error(errc::kResource, "There is no room in the data directory for a working copy of a Parquet file.");
}

Type described_type(const Row& row) {
  const auto& name = std::get<std::string>(row[1]);
  if (name == "NUMBER") return Type::number(static_cast<int>(as_int64(row[2])), static_cast<int>(as_int64(row[3])));
  for (const Type& type :
       {Type::boolean(), Type::floating(), Type::binary(), Type::date(), Type::time(), Type::timestamp_ntz(),
        Type::timestamp_ltz(), Type::variant(), Type::object(), Type::array()}) {
    if (to_string(type).starts_with(name)) return type;
  }
  return Type::varchar();
}

}  // namespace

ParquetFile::ParquetFile(const fs::path& path, const fs::path& working_folder, bool bytes_as_text)
    : path_(path), source_{.paths = {path}, .format = plan::FileSource::Format::Parquet} {
  ByteFile bytes(path);
  const std::string start = bytes.read(kSignatureSize);
  if (start.starts_with("PARE")) throw file_error(path, "it is an encrypted Parquet file, which Firn cannot read");
  if (!start.starts_with(kMagic)) throw file_error(path, "it is not a Parquet file: it does not begin like one");
  // The engine would take these characters as a pattern for other files.
  const bool has_wildcards = path.native().find_first_of("*?[\\") != std::string::npos;
  if (has_wildcards || bytes.compression() != Compression::None) make_copy(working_folder);

  ParquetSchema schema;
  try {
    schema = read_parquet_schema(read_footer(source_.paths.front()), bytes_as_text);
  } catch (const Malformed&) {
    throw file_error(path, "it starts as Parquet, but is damaged or cut short");
  } catch (const Error& error) {
    throw file_error(path, error.what());
  }
  columns_ = std::move(schema.columns);
  if (schema.changed_footer.empty()) return;
  if (!source_.keeper) make_copy(working_folder);
  append_footer(source_.paths.front(), std::move(schema.changed_footer));
}

void ParquetFile::make_copy(const fs::path& working_folder) {
  constexpr std::size_t kPieceSize = std::size_t{1} << 20U;
  const auto copy = std::make_shared<WorkingFile>(working_folder);
  OutputFile output(copy->path());
  ByteFile bytes(path_);
  for (std::string piece = bytes.read(kPieceSize); !piece.empty(); piece = bytes.read(kPieceSize)) output.write(piece);
  output.close();
  source_.paths = {copy->path()};
  source_.keeper = copy;
}

std::vector<DeclaredColumn> ParquetFile::scanned_columns(const Query& query) const {
  plan::FileSource description = source_;
  description.format = plan::FileSource::Format::ParquetColumns;
  const plan::Columns facts{plan::Column::fresh(Type::varchar()), plan::Column::fresh(Type::varchar()),
                            plan::Column::fresh(Type::counter()), plan::Column::fresh(Type::counter())};
  std::vector<Type> types;
  try {
    query(plan::make(plan::FileScan{description}, facts),
          [&](const Row& row) { types.push_back(described_type(row)); });
  } catch (const Error& error) {
    if (error.code() == errc::kCancelled || error.code() == errc::kResource) throw;
    throw file_error(path_, error.code() == errc::kBadFile ? error.what() : "Firn cannot read its Parquet schema");
  }
  if (types.size() != columns_.size()) throw file_error(path_, "Firn cannot read its Parquet schema");
  std::vector<DeclaredColumn> columns;
  for (std::size_t i = 0; i < types.size(); ++i)
    columns.push_back({columns_[i].name, columns_[i].wide_scale ? Type::variant() : types[i]});
  return columns;
}

std::vector<DeclaredColumn> ParquetFile::table_columns(std::vector<DeclaredColumn> scanned, const Query& query) const {
  plan::Columns columns;
  for (const DeclaredColumn& column : scanned) columns.push_back(plan::Column::fresh(column.type));
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::optional<int> scale = columns_[i].wide_scale;
    if (!scale) continue;
    ColumnProfile profile({}, ColumnProfile::Forms::Cast);
    query(plan::keep(plan::make(plan::FileScan{source_}, columns), {columns[i]}), [&](const Row& row) {
      if (const auto* value = std::get_if<std::string>(&row.front())) profile.add_text(json::unquote(*value), 0);
    });
    scanned[i].type = profile.type_of_wide_decimal(*scale);
  }
  return scanned;
}

}  // namespace firn::files
