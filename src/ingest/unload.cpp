#include "ingest/unload.h"

#include <fmt/core.h>

#include <list>
#include <set>

#include "base/strings.h"
#include "base/uuid.h"
#include "bind/query.h"
#include "delta/ties.h"
#include "execution/environment.h"
#include "execution/listing.h"
#include "execution/past.h"
#include "execution/statements/queries.h"
#include "execution/transactions.h"
#include "files/writer.h"
#include "ingest/copy_options.h"
#include "ingest/stage_files.h"
#include "plan/build.h"

namespace firn::ingest {

using namespace execution;

namespace {

using files::FormatType;

constexpr std::int64_t kDefaultFileSize = 16 << 20;

/// Writes a query's rows to working files, and then moves them all into the stage.
class Unloader {
 public:
  Unloader(const StatementContext& ctx, storage::Statement& statement, StageFiles stage, files::Format format,
           files::Properties options)
      : ctx_(ctx),
        statement_(statement),
        stage_(std::move(stage)),
        format_(std::move(format)),
        options_(std::move(options)),
        single_(option_flag(options_, "SINGLE")) {
    if (const auto size = option_text(options_, "MAX_FILE_SIZE"))
      most_bytes_ = files::count_property("MAX_FILE_SIZE", *size);
    if (format_.type == FormatType::Avro)
      throw compilation_error(errc::kUnsupported, "Unsupported feature 'unload to TYPE = AVRO'.");
    if (format_.file_extension.find('/') != std::string::npos) {
      files::throw_invalid_value("FILE_EXTENSION", format_.file_extension, "It cannot have a slash.");
    }
  }

  void write(const plan::PlanRef& rows, const std::vector<std::string>& names) {
    const bool is_folder = stage_.prefix.empty() || stage_.prefix.ends_with('/');
    std::string stem = stage_.prefix + (is_folder ? "data" : "");
    if (option_flag(options_, "INCLUDE_QUERY_ID")) {
      refuse_with("INCLUDE_QUERY_ID");
      stem += '_' + query_id();
    }
    write_files(rows, names, stem);
  }

  /// Writes the rows for PARTITION BY. The last column names each row's folder.
  void write_partitions(const plan::PlanRef& all, const std::vector<std::string>& names) {
    refuse_with("PARTITION BY");
    const plan::PlanRef rows = plan::spool(all);
    const plan::Column key = rows->columns.back();
    if (key.type.kind != TypeKind::Varchar) {
      throw compilation_error(errc::kInvalidValue,
                              fmt::format("PARTITION BY takes a string, and this is {}.", to_string(key.type)));
    }
    for (const Row& partition : statement_.fetch_all(plan::sort(plan::distinct(rows, {key}), {{key}}))) {
      const Value& folder = partition.front();
      const plan::PlanRef part =
          plan::filter(rows, plan::compare(plan::Function::Same, plan::ref(key), plan::literal(folder, key.type)));
      write_files(plan::keep(part, {rows->columns.begin(), rows->columns.end() - 1}), {names.begin(), names.end() - 1},
                  stage_.name_of(fmt::format("{}/data_{}", is_null(folder) ? "_NULL_" : std::get<std::string>(folder),
                                             query_id())));
    }
  }

  Result publish() {
    for (const Part& part : parts_) {
      if (option_flag(options_, "OVERWRITE") || !stage_.folder->find(part.name)) continue;
      throw Error(
          errc::kFilesExist,
          fmt::format(
              "Files already existing at the unload destination: {}{}. Use overwrite option to force unloading.",
              stage_.label, part.name));
    }
    Listing details("FILE_NAME FILE_SIZE:number ROW_COUNT:number");
    std::int64_t rows = 0;
    std::int64_t input = 0;
    std::int64_t output = 0;
    for (const Part& part : parts_) {
      const auto size = static_cast<std::int64_t>(std::filesystem::file_size(part.file->path()));
      stage_.folder->adopt(part.file->path(), part.name);
      details.add({{"FILE_NAME", part.name}, {"FILE_SIZE", size}, {"ROW_COUNT", part.rows}});
      rows += part.rows;
      input += format_.type == FormatType::Parquet ? size : part.bytes;
      output += size;
    }
    Listing totals("rows_unloaded:number input_bytes:number output_bytes:number");
    totals.add({{"rows_unloaded", rows}, {"input_bytes", input}, {"output_bytes", output}});
    return result_of(option_flag(options_, "DETAILED_OUTPUT") ? details.take() : totals.take());
  }

 private:
  struct Part {
    std::unique_ptr<files::WorkingFile> file;
    std::string name;
    std::int64_t rows = 0, bytes = 0;
  };

  [[nodiscard]] std::string query_id() const {
    return ctx_.watch.query_id.empty() ? random_uuid() : ctx_.watch.query_id;
  }

  void refuse_with(std::string_view clause) const {
    if (!single_ && !option_flag(options_, "OVERWRITE")) return;
    throw compilation_error(errc::kInvalidValue,
                            fmt::format("{} cannot be combined with SINGLE or OVERWRITE.", clause));
  }

  [[nodiscard]] std::string extension() const {
    if (format_.type == FormatType::Parquet) {
      if (format_.compression == "NONE") return ".parquet";
      return format_.compression == "GZIP" ? ".gz.parquet" : ".snappy.parquet";
    }
    const std::string& own = format_.file_extension;
    const std::string usual = format_.type == FormatType::Csv ? ".csv" : ".json";
    const std::string plain = own.empty() ? usual : (own.starts_with('.') ? "" : ".") + own;
    const std::string suffix(record_packing().suffix);
    return plain.ends_with(suffix) ? plain : plain + suffix;
  }

  struct Packing {
    files::Compression compression;
    std::string_view suffix;
  };
  /// Returns how a CSV or JSON file is compressed.
  [[nodiscard]] Packing record_packing() const {
    if (format_.compression == "NONE") return {files::Compression::None, ""};
    if (format_.compression == "ZSTD") return {files::Compression::Zstd, ".zst"};
    if (format_.compression == "BZ2") return {files::Compression::Bzip2, ".bz2"};
    return {files::Compression::Gzip, ".gz"};
  }

  Part& add_part(const std::string& stem, std::int64_t index) {
    return parts_.emplace_back(Part{std::make_unique<files::WorkingFile>(ctx_.store().stage_folders().working()),
                                    single_ ? stem : fmt::format("{}_0_0_{}{}", stem, index, extension())});
  }

  /// Adds to the plan the conversions that the file writers cannot do themselves.
  [[nodiscard]] plan::PlanRef storable(const plan::PlanRef& rows) const {
    plan::Assignments values;
    for (const plan::Column& column : rows->columns) {
      plan::ExprRef value = plan::ref(column);
      if (format_.type == FormatType::Parquet && column.type.kind == TypeKind::TimestampTz) {
        throw compilation_error(errc::kUnsupported,
                                "Parquet has no place for the offset of a TIMESTAMP_TZ. Cast it to TIMESTAMP_LTZ to "
                                "keep the instant alone, or to text.");
      }
      if (column.type.kind == TypeKind::Binary && format_.binary_format == "BASE64") {
        value = plan::call(plan::Function::Encode, {value, plan::text("BASE64")}, Type::varchar());
      } else if (column.type.kind == TypeKind::Binary && format_.binary_format != "HEX") {
        value = plan::call(plan::Function::Utf8Text, {value, plan::boolean(false)}, Type::varchar());
      }
      values.push_back(plan::assign(value));
    }
    return plan::project(rows, values);
  }

  void write_files(const plan::PlanRef& rows, const std::vector<std::string>& names, const std::string& stem) {
    if (format_.type == FormatType::Parquet) {
      write_parquet(storable(rows), names, stem);
    } else {
      write_records(storable(rows), names, stem);
    }
  }

  void write_parquet(const plan::PlanRef& rows, std::vector<std::string> names, const std::string& stem) {
    using Compression = plan::ParquetOutput::Compression;
    for (std::size_t i = 0; i < names.size() && !option_flag(options_, "HEADER"); ++i)
      names[i] = fmt::format("_COL_{}", i);
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (seen.insert(ascii_upper(name)).second) continue;
      throw compilation_error(
          errc::kInvalidValue,
          fmt::format("Parquet needs distinct column names, and '{}' comes twice, in this or another case.", name));
    }
    Part& part = add_part(stem, 0);
    plan::ParquetOutput output{part.file->path(), std::move(names)};
    if (format_.compression == "NONE") output.compression = Compression::None;
    if (format_.compression == "GZIP") output.compression = Compression::Gzip;
    part.rows = statement_.write_parquet(rows, output);
    files::flush_to_disk(part.file->path());
    if (part.rows == 0) parts_.pop_back();
  }

  void write_records(const plan::PlanRef& rows, const std::vector<std::string>& names, const std::string& stem) {
    std::vector<Type> types;
    for (const plan::Column& column : rows->columns) types.push_back(column.type);
    const files::RecordWriter writer(format_, std::move(types), ctx_.state.parameters.time_zone,
                                     ctx_.state.parameters.conventions);
    const files::Compression compression = record_packing().compression;
    std::unique_ptr<files::OutputFile> file;
    std::int64_t index = 0;
    std::string record;
    const auto stream = statement_.query(rows);
    for (std::vector<Row> batch = stream->next(); !batch.empty(); batch = stream->next()) {
      if (ctx_.watch.stop.stop_requested()) throw cancelled_error();
      for (const Row& row : batch) {
        record.clear();
        writer.append(row, record);
        if (!file || !has_room(*file, compression != files::Compression::None, std::ssize(record))) {
          if (file) file->close();
          file = std::make_unique<files::OutputFile>(add_part(stem, index++).file->path(), compression);
          if (option_flag(options_, "HEADER")) record.insert(0, writer.header(names));
        }
        file->write(record);
        parts_.back().bytes += std::ssize(record);
        ++parts_.back().rows;
      }
    }
    if (file) file->close();
  }

  [[nodiscard]] bool has_room(const files::OutputFile& file, bool compressed, std::int64_t more) const {
    const std::int64_t most = most_bytes_.value_or(kDefaultFileSize);
    const bool fits = parts_.back().bytes + more <= most;
    // Asking the file for its size is a system call.
    constexpr std::int64_t kRowsBetweenChecks = 64;
    if (fits || (single_ && !most_bytes_)) return true;
    if (compressed && (parts_.back().rows % kRowsBetweenChecks != 0 || file.size() + more <= most)) return true;
    if (!single_) return false;
    throw Error(errc::kFileTooLarge,
                fmt::format("Max file size ({}) exceeded for unload single file mode. Raise MAX_FILE_SIZE.", most));
  }

  const StatementContext& ctx_;
  storage::Statement& statement_;
  StageFiles stage_;
  files::Format format_;
  files::Properties options_;
  bool single_;
  std::optional<std::int64_t> most_bytes_;
  std::list<Part> parts_;
};

Result unload_rows(const StatementContext& ctx, const sql::Unload& unload, const files::Properties& options,
                   storage::Statement& statement) {
  StatementEnvironment environment(ctx.state, statement, StreamUse::Consume);
  const bind::Names names = ctx.state.names(statement.catalog(), "COPY");
  const StageFiles stage = StageFiles::open(ctx.state, names, unload.stage, ctx.watch.stop, unload.options);
  const bind::BoundQuery bound = bind::bind_result(names, environment, *unload.rows);
  std::vector<std::string> columns;
  for (const catalog::Field& field : bound.fields) columns.push_back(field.name);

  Unloader unloader(ctx, statement, stage, stage.format(names, option_text(options, "FILE_FORMAT")), options);
  if (unload.partitioned) {
    unloader.write_partitions(delta::break_ties(bound.plan), columns);
  } else {
    unloader.write(delta::break_ties(bound.plan), columns);
  }
  return unloader.publish();
}

Result returned_rows(const StatementContext& ctx, const sql::Unload& unload, const std::string& mode) {
  if (!same_ignoring_case(mode, "RETURN_ROWS"))
    files::throw_invalid_value("VALIDATION_MODE", mode, "An unload takes RETURN_ROWS.");
  Result result = execution::execute(ctx, unload.rows);
  if (!unload.partitioned) return result;
  result.columns.pop_back();
  for (Row& row : result.rows) row.pop_back();
  return result;
}

}  // namespace

Result execute(const StatementContext& ctx, const sql::Unload& unload) {
  const files::Properties options = options_by_name(
      unload.options,
      fmt::format(
          "FILE_FORMAT HEADER OVERWRITE SINGLE MAX_FILE_SIZE INCLUDE_QUERY_ID DETAILED_OUTPUT VALIDATION_MODE {}",
          kCloudOptionNames),
      "COPY");
  if (const auto mode = option_text(options, "VALIDATION_MODE")) return returned_rows(ctx, unload, *mode);
  Result result;
  // An unload commits as DML does, since it consumes the streams that it reads.
  write_several(
      ctx, storage::LockMode::Append,
      [](const catalog::Catalog& /*catalog*/) { return std::vector<const catalog::Relation*>{}; },
      [&](storage::Statement& statement) { result = unload_rows(ctx, unload, options, statement); });
  return result;
}

}  // namespace firn::ingest
