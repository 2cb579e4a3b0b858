// The little of Markdown that baselines use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace firn::cli::markdown {

using Rows = std::vector<std::vector<std::string>>;

/// Puts the text on one line, and escapes whatever would be markup.
std::string escaped(std::string_view text);
/// The first row is the header.
std::string table(const Rows& rows);
std::string list(const std::vector<std::string>& items);
std::string code(std::string_view text);

/// Returns the text between `## heading` and the next such line, which is empty if there is no such section.
std::string_view section(std::string_view page, std::string_view heading);
/// Replaces a section's content, or adds the section at the end.
void set_section(std::string& page, std::string_view heading, std::string_view content);
/// Returns the cells of a section's table, without its header.
Rows rows_in(std::string_view section);
/// Returns the text of a section's block of code.
std::string code_in(std::string_view section);

}  // namespace firn::cli::markdown
