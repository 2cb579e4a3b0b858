// What may be said about a dynamic table's inputs and failures, and to whom.
#pragma once

#include "catalog/access.h"
#include "refresh/graph.h"

namespace firn::refresh {

/// Whether the table reads this input only through a secure view or function.
bool is_concealed(const Node& node, ObjectId input);
/// Whether the table's owner may not know how many of an input's rows have changed.
bool hides_changes(const catalog::Catalog& catalog, const Node& node, ObjectId input);
/// Returns an input's qualified name or, if it is concealed, words that name the secure object in its place.
std::string input_name(const catalog::Catalog& catalog, const bind::Dependency& input);
/// Whether these roles own every secure view and function that the table uses.
bool may_see_plan(const catalog::Access& access, const catalog::Catalog& catalog, const Node& node);

/// Returns a refresh's message as these roles may see it. One that may quote data requires the right to read the
/// inputs.
std::string message_for(const catalog::Access& access, const Graph& graph, const RefreshRecord& record);
/// Returns what a log or a history says in place of a message that its reader may not see.
std::string withheld_message(ErrorCode code);

}  // namespace firn::refresh
