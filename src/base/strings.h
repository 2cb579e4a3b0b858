#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small helpers for ASCII and UTF-8 text.
namespace firn {

constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_ascii_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::string ascii_upper(std::string_view text);
std::string ascii_lower(std::string_view text);
bool same_ignoring_case(std::string_view a, std::string_view b);
bool starts_ignoring_case(std::string_view text, std::string_view prefix);
std::string_view trimmed(std::string_view text);
/// Returns the pieces between separators, empty ones included. An empty separator does not split.
std::vector<std::string_view> split_text(std::string_view text, std::string_view separator);

std::string hex_encode(std::string_view bytes);
std::optional<std::string> hex_decode(std::string_view text);

namespace utf8 {

bool is_valid(std::string_view text);
std::size_t length(std::string_view text);
/// Returns the number of terminal columns that the text takes.
std::size_t width(std::string_view text);
/// Returns the byte offset of the character with this index, or the text's size if there is no such character.
std::size_t offset(std::string_view text, std::size_t index);
/// Returns the first `count` characters.
std::string_view prefix(std::string_view text, std::size_t count);
/// Decodes UTF-8. A byte that is not part of a character becomes U+FFFD.
std::u32string decode(std::string_view text);
std::string upper(std::string_view text);
std::string encode(std::u32string_view characters);
void append(std::string& text, char32_t character);

}  // namespace utf8
}  // namespace firn
