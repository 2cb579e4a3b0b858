// Sequences, and the columns that are numbered by one or by AUTOINCREMENT.

#include <charconv>

#include "execution/flag_words.h"
#include "execution/options.h"
#include "objects/numbering.h"
#include "objects/schema_objects.h"
#include "sql/lexer.h"

namespace firn::session {
namespace {

using catalog::Sequence;

std::int64_t whole_number(const sql::Option& option) {
  const std::string text = option.value.value_or("");
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size())
    throw invalid_value(option, "a whole number of 64 bits");
  return number;
}

bool apply_numbering(catalog::Numbering& numbering, const sql::Option& option) {
  if (option.name == "START") {
    numbering.start = whole_number(option);
  } else if (option.name == "INCREMENT") {
    numbering.step = whole_number(option);
    if (numbering.step == 0) throw invalid_value(option, "a whole number other than 0");
  } else if (option.name == "ORDER") {
    numbering.ordered = flag_of(option, false);
  } else {
    return false;
  }
  return true;
}

void apply_options(Sequence& sequence, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      sequence.comment = option.value.value_or("");
    } else if (!apply_numbering(sequence.numbering, option)) {
      throw invalid_property(option, "SEQUENCE", "START INCREMENT COMMENT");
    }
  }
}

}  // namespace

catalog::Numbering numbering_of(const sql::Options& options) {
  catalog::Numbering numbering;
  for (const sql::Option& option : options) apply_numbering(numbering, option);
  return numbering;
}

std::string default_text(const catalog::Field& field) {
  if (!field.identity) return field.default_sql;
  return fmt::format("IDENTITY START {} INCREMENT {} {}", field.identity->start, field.identity->step,
                     field.identity->ordered ? "ORDER" : "NOORDER");
}

Result create_sequence(const Run& run, const sql::Create& create) {
  Sequence sequence{new_in_schema(run, *run.store().catalog(), create)};
  apply_options(sequence, create.options);
  const catalog::CatalogRef before = run.store().catalog();
  if (const auto* old = before->find<Sequence>(sequence.parent, sequence.name); old != nullptr && create.or_alter) {
    // Under the same id it goes on from where it is.
    sequence.id = old->id;
    sequence.created_on = old->created_on;
    sequence.numbering.start = old->numbering.start;
  }
  return add_to_schema(run, create, sequence);
}

Result alter_sequence(const Run& run, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap) throw sql::unsupported("SWAP of sequences", alter.other.location);
  if (const auto start = std::ranges::find(alter.options, "START", &sql::Option::name); start != alter.options.end()) {
    throw compilation_error(errc::kInvalidValue, "The START of a sequence cannot be changed.", start->location);
  }
  return alter_in_schema<Sequence>(
      run, alter, [&](Sequence& sequence, const bind::Names& /*names*/) { apply_options(sequence, alter.options); });
}

bind::Table list_sequences(const Run& run, const bind::Names& names, ObjectId within) {
  Listing rows(
      "name database_name schema_name next_value:number interval:number created_on:time owner comment owner_role_type "
      "ordered");
  for (const Sequence* sequence : objects_within<Sequence>(names, within)) {
    rows.add(object_cells(names.catalog(), *sequence), {{"next_value", run.store().sequences().next(*sequence)},
                                                        {"interval", sequence->numbering.step},
                                                        {"ordered", y_n(sequence->numbering.ordered)}});
  }
  return rows.take();
}

}  // namespace firn::session
