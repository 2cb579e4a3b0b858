#include "connectors/postgres/sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "connectors/postgres/printer.h"
#include "connectors/postgres/types.h"
#include "connectors/postgres/values.h"

namespace firn::connectors::postgres {

namespace {

constexpr std::size_t kBytesInCopyMessage = 65'536;

Names names_at(const SinkColumns& columns, const std::vector<std::size_t>& positions) {
  Names names;
  for (const std::size_t position : positions) names.push_back(postgres_name(columns.fields[position].name));
  return names;
}

std::vector<std::size_t> all_positions(const SinkColumns& columns) {
  std::vector<std::size_t> positions(columns.fields.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

class TableWriter final : public SinkWriter {
 public:
  TableWriter(const Job& job, const Login& login, std::string token, bool is_new)
      : job_(job), connection_(login, Connection::Use::Sql, job.watch.stop), token_(std::move(token)), is_new_(is_new) {
    const std::vector<std::string> found =
        connection_.run(print_find_target(login.endpoint.option("TABLE"))).rows.at(0);
    target_ = {found.at(0), found.at(1)};
    exists_ = found.at(2) == "t";
    if (found.at(3) != "t") connection_.run(print_create_positions(target_));
    const Answer holder = first_position();
    is_claimed_ = !holder.rows.empty() && holder.value() == token_;
    was_written_by_sink_ = !holder.rows.empty();
    is_created_ = !exists_ || (was_written_by_sink_ && holder.rows[0].at(2) == "t");
    if (is_claimed_) position_ = holder.rows[0].at(1);
    if (was_written_by_sink_ && !is_claimed_) check_holder(holder.value());
  }

  std::optional<SinkPosition> position() override {
    const Answer holder = connection_.run(print_read_position(target_));
    const bool is_intact = !holder.rows.empty() && holder.value() == token_ && holder.rows[0].at(3) == "t";
    return is_intact ? SinkPosition::parse(holder.rows[0].at(1)) : std::nullopt;
  }
  [[nodiscard]] bool can_rewrite() const override { return true; }
  [[nodiscard]] bool checks_key() const override { return true; }

  void begin(const SinkColumns& columns, const SinkPosition& position, bool is_whole) override {
    columns_ = columns;
    names_ = names_at(columns, all_positions(columns));
    key_ = columns.key.empty() ? all_positions(columns) : columns.key;
    is_whole_ = is_whole;
    next_position_ = position.text();
    inserts_ = deletes_ = deletes_with_null_ = 0;
    if (!is_whole && !std::exchange(has_staging_, true)) connection_.run(print_create_staging(target_, names_));

    connection_.run(print_control("BEGIN"));
    if (!is_claimed_) claim();
    if (connection_.run(print_move_position(target_, token_, position_, next_position_)).count != 1)
      throw Error(errc::kConnectorFailed,
                  fmt::format("The table {} was replaced, or written by another.", target_.table));
    if (is_whole) {
      connection_.run(print_delete_all(target_));
      fit_columns();
      connection_.run(print_note_file(target_));
      has_staging_ = false;
    }
    connection_.run(is_whole ? print_copy_in(target_, names_) : print_copy_to_staging());
  }

  void write(const Row& row, bool is_inserted) override {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (i > 0) lines_ += '\t';
      append_copy_field(lines_, row[i], columns_.fields[i].type);
    }
    if (!is_whole_) lines_ += is_inserted ? "\tt" : "\tf";
    lines_ += '\n';
    if (lines_.size() >= kBytesInCopyMessage) connection_.write_copy(std::exchange(lines_, {}));
    const auto has_null = [&](std::size_t column) { return is_null(row[column]); };
    ++(is_inserted ? inserts_ : (std::ranges::any_of(key_, has_null) ? deletes_with_null_ : deletes_));
  }

  bool commit() override {
    connection_.write_copy(std::exchange(lines_, {}));
    connection_.end_copy();
    const auto deletes_as_many = [&](std::int64_t count, bool with_nulls) {
      return count == 0 ||
             connection_.run(print_staged_deletes(target_, names_at(columns_, key_), with_nulls)).count == count;
    };
    if (!deletes_as_many(deletes_, false) || !deletes_as_many(deletes_with_null_, true)) {
      connection_.run(print_control("ROLLBACK"));
      return false;
    }
    if (!is_whole_ && inserts_ > 0) connection_.run(print_staged_inserts(target_, names_));
    connection_.run(print_control("COMMIT"));
    position_ = next_position_;
    is_claimed_ = was_written_by_sink_ = true;
    return true;
  }

 private:
  Answer first_position() {
    try {
      return connection_.run(print_read_position(target_));
    } catch (const ServerError& error) {
      if (error.sqlstate != kInsufficientPrivilege) throw;
      throw Error(error.code(), fmt::format("{}. Sinks keep their positions in {}, so the user needs SELECT, INSERT, "
                                            "UPDATE and DELETE on it.",
                                            error.what(), target_.positions));
    }
  }

  void check_holder(const std::string& holder) const {
    if (!is_new_) {
      throw Stopped(fmt::format("Another sink now writes the table {}. {} takes it back.", target_.table,
                                job_.refresh_statement()));
    }
    const catalog::CatalogRef catalog = job_.store.catalog();
    for (const auto* sink : catalog->all<catalog::Sink>()) {
      if (sink->token == holder && catalog->qualified_name(*sink) != job_.name)
        throw Stopped(
            fmt::format("The sink {} already writes the table {}.", catalog->qualified_name(*sink), target_.table));
    }
  }

  void claim() {
    if (!exists_) {
      Names types;
      for (const catalog::Field& field : columns_.fields) types.push_back(declared_type(field.type));
      connection_.run(print_create_target(target_, names_, types, names_at(columns_, columns_.key)));
    } else if (!was_written_by_sink_ && connection_.run(print_has_rows(target_)).value() == "t") {
      throw Stopped(
          fmt::format("The table {} has rows that no sink wrote, and a sink would delete them. Empty it, or "
                      "name another TABLE.",
                      target_.table));
    }
    connection_.run(print_claim(target_, token_, is_created_));
  }

  /// A table that a sink has created follows the columns of its source. Any other must fit them already.
  void fit_columns() {
    const Answer stored = connection_.run(print_target_columns(target_));
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const Type& type = columns_.fields[i].type;
      const auto column = std::ranges::find(stored.rows, names_[i], [](const auto& row) { return row.front(); });
      const bool is_missing = column == stored.rows.end();
      if (!is_missing && column->at(3) == declared_type(type)) continue;
      if (!is_created_) {
        if (!is_missing && keeps_values(type, std::stoul(column->at(1)), std::stoi(column->at(2)))) continue;
        throw Error(errc::kConnectorFailed,
                    fmt::format("The table {} needs a column {} of type {}, and has {}.", target_.table, names_[i],
                                declared_type(type), is_missing ? "none" : "one of type " + column->at(3)));
      }
      connection_.run((is_missing ? print_add_column : print_change_type)(target_, names_[i], declared_type(type)));
    }
  }

  const Job& job_;
  Connection connection_;
  std::string token_;
  bool is_new_;
  Target target_;
  bool exists_ = false, is_created_ = false, is_claimed_ = false, was_written_by_sink_ = false, has_staging_ = false;
  std::string position_;

  // These are of the open transaction.
  SinkColumns columns_;
  Names names_;
  std::vector<std::size_t> key_;
  bool is_whole_ = false;
  std::string next_position_, lines_;
  std::int64_t inserts_ = 0, deletes_ = 0, deletes_with_null_ = 0;
};

}  // namespace

std::unique_ptr<SinkWriter> open_sink(const Job& job, const Login& login, const std::string& token, bool is_new) {
  return std::make_unique<TableWriter>(job, login, token, is_new);
}

}  // namespace firn::connectors::postgres
