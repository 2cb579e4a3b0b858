// Sequences. storage/sequences.h has how far each has counted.

#include "execution/flag_words.h"
#include "execution/options.h"
#include "objects/clone.h"
#include "objects/descriptor.h"
#include "objects/grants/authorize.h"
#include "objects/lifecycle.h"
#include "objects/listings/ddl_text.h"
#include "objects/listings/describe.h"
#include "objects/listings/show.h"
#include "objects/numbering.h"
#include "sql/lexer.h"

namespace firn::objects {

using namespace execution;

namespace {

using catalog::Sequence;

void apply_options(Sequence& sequence, const sql::Options& options) {
  for (const sql::Option& option : options) {
    if (option.name == "COMMENT") {
      sequence.comment = option.value.value_or("");
    } else if (!apply_numbering(sequence.numbering, option)) {
      throw invalid_property(option, "SEQUENCE", "START INCREMENT COMMENT");
    }
  }
}

Result create_sequence(const StatementContext& ctx, const sql::Create& create) {
  Sequence sequence{new_object_for(ctx, *ctx.store().catalog(), create)};
  apply_options(sequence, create.options);
  const catalog::CatalogRef before = ctx.store().catalog();
  if (const auto* old = before->find<Sequence>(sequence.parent, sequence.name); old != nullptr && create.or_alter) {
    // The sequence keeps its id, so it continues from its current value.
    sequence.id = old->id;
    sequence.created_on = old->created_on;
    sequence.numbering.start = old->numbering.start;
  }
  return add_object(ctx, create, sequence);
}

Result alter_sequence(const StatementContext& ctx, const sql::Alter& alter) {
  if (alter.action == sql::Alter::Action::Swap) throw sql::unsupported("SWAP of sequences", alter.other.location);
  if (const auto start = std::ranges::find(alter.options, "START", &sql::Option::name); start != alter.options.end()) {
    throw compilation_error(errc::kInvalidValue, "The START of a sequence cannot be changed.", start->location);
  }
  return alter_object<Sequence>(
      ctx, alter, [&](Sequence& sequence, const bind::Names& /*names*/) { apply_options(sequence, alter.options); });
}

bind::Table list_sequences(const StatementContext& ctx, const bind::Names& names, ObjectId within) {
  Listing rows(
      "name database_name schema_name next_value:number interval:number created_on:time owner comment owner_role_type "
      "ordered");
  for (const Sequence* sequence : objects_within<Sequence>(names, within)) {
    rows.add(object_cells(names.catalog(), *sequence), {{"next_value", ctx.store().sequences().next(*sequence)},
                                                        {"interval", sequence->numbering.step},
                                                        {"ordered", y_n(sequence->numbering.ordered)}});
  }
  return rows.take();
}

bind::Table show_sequences(const ShowRequest& request) {
  return list_sequences(request.ctx, request.names, request.scope());
}

bind::Table describe_sequence(const DescribeRequest& request) {
  return list_sequences(request.ctx, request.names, request.names.object<Sequence>(request.name).id);
}

std::string sequence_ddl(const DdlStyle& style, const catalog::AnyObject& object) {
  const auto& sequence = std::get<catalog::Sequence>(object);
  const catalog::Numbering& numbering = sequence.numbering;
  return fmt::format("create or replace sequence {} start with {} increment by {} {}{};", style.name(sequence),
                     numbering.start, numbering.step, numbering.ordered ? "order" : "noorder",
                     literal_clause(" COMMENT=", sequence.comment));
}

}  // namespace

constexpr Descriptor kSequenceDescriptor{
    .privileges = Privileges{"USAGE", ""},
    .runs_as_owner = false,
    .find = find_object<catalog::Sequence>,
    .authorize_create = takes_nothing_more,
    .create = create_sequence,
    .authorize_alter = takes_ownership,
    .alter = alter_sequence,
    .drop = drop_object,
    .privilege_to_clone = catalog::kUsage,
    .may_copy = may_copy_with_usage,
    .clone = clone_unchanged,
    .show = show_sequences,
    .describe = describe_sequence,
    .ddl_text = sequence_ddl,
};

}  // namespace firn::objects
