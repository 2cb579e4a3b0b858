// Functions of strings. Positions and lengths count characters, from one.

#include <fmt/core.h>
#include <utf8proc.h>

#include <random>

#include "base/letter_case.h"
#include "base/strings.h"
#include "kernels/kernel.h"
#include "types/json.h"
#include "types/value_limits.h"

namespace firn::kernels {
namespace {

using plan::Function;
using Text = std::string_view;

std::int64_t length_of(Text text) { return static_cast<std::int64_t>(utf8::length(text)); }
Text first(Text text, std::int64_t count) {
  return utf8::prefix(text, static_cast<std::size_t>(std::max<std::int64_t>(count, 0)));
}
Text after(Text text, std::int64_t count) { return text.substr(first(text, count).size()); }

Text substring(Text text, std::int64_t start, std::int64_t count) {
  const std::int64_t skipped = start < 0 ? length_of(text) + start : std::max<std::int64_t>(start - 1, 0);
  return skipped < 0 ? Text{} : first(after(text, skipped), count);
}

Text right(Text text, std::int64_t count) { return after(text, length_of(text) - count); }

std::int64_t position(Text needle, Text text, std::int64_t start) {
  if (start > std::max<std::int64_t>(length_of(text), 1)) return 0;
  const std::size_t found = text.find(needle, first(text, start - 1).size());
  return found == Text::npos ? 0 : length_of(text.substr(0, found)) + 1;
}

std::string repeat(Text text, std::int64_t count) {
  require_room(Int128{std::ssize(text)} * count);
  std::string result;
  for (; count > 0 && !text.empty(); --count) result += text;
  return result;
}

std::string replace(Text text, Text pattern, Text replacement) {
  std::string result;
  for (std::size_t at = pattern.empty() ? Text::npos : text.find(pattern); at != Text::npos; at = text.find(pattern)) {
    require_room(result.size() + at + replacement.size());
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + pattern.size());
  }
  return result.append(text);
}

std::string padding(Text text, std::int64_t length, Text pad) {
  const std::int64_t missing = length - length_of(text);
  if (missing <= 0 || pad.empty()) return "";
  return repeat(pad, missing / length_of(pad)) + std::string(first(pad, missing % length_of(pad)));
}

std::string pad_start(Text text, std::int64_t length, Text pad) {
  return padding(text, length, pad) + std::string(first(text, length));
}
std::string pad_end(Text text, std::int64_t length, Text pad) {
  return std::string(first(text, length)) + padding(text, length, pad);
}

std::string reverse(Text text) {
  std::u32string characters = utf8::decode(text);
  std::ranges::reverse(characters);
  return utf8::encode(characters);
}

Text split_part(Text text, Text separator, std::int64_t part) {
  const std::vector<Text> pieces = split_text(text, separator);
  const std::int64_t index = part < 0 ? std::ssize(pieces) + part : std::max<std::int64_t>(part - 1, 0);
  return index < 0 || index >= std::ssize(pieces) ? Text{} : pieces[static_cast<std::size_t>(index)];
}

std::string split(Text text, Text separator) {
  std::vector<std::string> pieces;
  for (const Text piece : split_text(text, separator)) pieces.push_back(json::string(piece));
  return json::array(pieces);
}

std::string tokenize(Text text, Text delimiters) {
  const std::u32string characters = utf8::decode(text);
  const std::u32string stops = utf8::decode(delimiters);
  std::vector<std::string> tokens;
  for (std::size_t start = characters.find_first_not_of(stops); start != std::u32string::npos;) {
    const std::size_t end = characters.find_first_of(stops, start);
    tokens.push_back(json::string(utf8::encode(characters.substr(start, end - start))));
    start = characters.find_first_not_of(stops, end);
  }
  return json::array(tokens);
}

std::string init_cap(Text text, Text delimiters) {
  const std::u32string stops = utf8::decode(delimiters);
  std::string result;
  bool starts_word = true;
  for (const char32_t character : utf8::decode(text)) {
    const auto code = static_cast<utf8proc_int32_t>(character);
    const auto letter = static_cast<char32_t>(starts_word ? utf8proc_toupper(code) : utf8proc_tolower(code));
    starts_word = stops.find(character) != std::u32string::npos;
    utf8::append(result, starts_word ? character : letter);
  }
  return result;
}

std::string character(std::int64_t code) {
  if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
    throw Error(errc::kBadCodePoint, fmt::format("Invalid character code {} in the CHR input", code));
  }
  return utf8::encode(std::u32string(1, static_cast<char32_t>(code)));
}

std::string random_text(std::int64_t length, Int128 seed) {
  constexpr Text kCharacters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  require_room(length);
  std::mt19937_64 source(static_cast<std::uint64_t>(seed));
  std::string text;
  while (std::ssize(text) < length) text += kCharacters[source() % kCharacters.size()];
  return text;
}

}  // namespace

Kernels text_kernels() {
  return {
      kernel(
          Function::ByteLength, +[](Text text) -> std::int64_t { return std::ssize(text); }),
      kernel(
          Function::FirstByte,
          +[](Text text) -> std::int64_t { return text.empty() ? 0 : static_cast<unsigned char>(text[0]); }),
      kernel(Function::Upper, full_upper),
      kernel(Function::Substring, substring),
      kernel(Function::Right, right),
      kernel(Function::Position, position),
      kernel(Function::PadStart, pad_start),
      kernel(Function::PadEnd, pad_end),
      kernel(Function::Repeat, repeat),
      kernel(Function::Replace, replace),
      kernel(Function::Reverse, reverse),
      kernel(Function::SplitPart, split_part),
      kernel(Function::Split, split),
      kernel(Function::Tokenize, tokenize),
      kernel(Function::InitCap, init_cap),
      kernel(Function::Character, character),
      kernel(Function::RandomText, random_text),
  };
}

}  // namespace firn::kernels
