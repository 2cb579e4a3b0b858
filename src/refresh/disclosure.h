// What may be said about a dynamic table's inputs and failures, and to whom.
#pragma once

#include "catalog/access.h"
#include "refresh/graph.h"

namespace firn::refresh {

/// Whether the table reads this input only through a secure view or function.
bool is_concealed(const Node& node, ObjectId input);
/// An input's qualified name or, if it is concealed, words that name the secure object in its place.
std::string input_name(const catalog::Catalog& catalog, const bind::Dependency& input);
/// Whether these roles own every secure view and function that the table uses.
bool may_see_plan(const catalog::Access& access, const catalog::Catalog& catalog, const Node& node);

/// A refresh's message as these roles may see it. One that quotes data takes the right to read what the table reads.
std::string message_for(const catalog::Access& access, const Graph& graph, const RefreshRecord& record);
/// What a log or a history says in place of a message that its reader may not see.
std::string withheld_message(ErrorCode code);

}  // namespace firn::refresh
