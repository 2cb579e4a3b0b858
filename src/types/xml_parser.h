#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types/json.h"

// Reads XML into the form that types/xml.h describes, through Expat. Nothing outside the text is ever read, and a
// document that declares entities is refused, so the result cannot be much larger than the text.

struct XML_ParserStruct;

namespace firn::xml {

/// An element takes two levels of JSON, and this leaves room to put a document inside other values.
inline constexpr std::size_t kDeepestElement = 400;

struct ParseOptions {
  bool keeps_text = false;  ///< Numbers and booleans stay strings.
  bool preserves_space = false;
  /// The root's children are given one by one, in place of the root.
  bool strips_outer_element = false;
  /// The text is UTF-8, whatever it declares.
  bool is_utf8 = true;
  /// Parsing stops at the end of the root, since another document may follow.
  bool stops_after_root = false;
};

/// Parses one document, piece by piece. Offsets count bytes from its start.
class Parser {
 public:
  struct Element {
    std::string json;
    std::size_t begin = 0, end = 0;
  };
  struct Problem {
    std::string message;
    std::size_t offset = 0;
  };

  explicit Parser(const ParseOptions& options);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  /// This must not be called after the last piece, a problem, or the end of a root at which parsing stops.
  void feed(std::string_view piece, bool is_last);
  /// Removes and returns the next complete element, if there is one.
  std::optional<Element> take();

  /// A text that ends before any element begins has neither a problem nor a root.
  [[nodiscard]] const std::optional<Problem>& problem() const { return problem_; }
  [[nodiscard]] std::optional<std::size_t> end_of_root() const { return end_of_root_; }

 private:
  struct OpenElement {
    std::string name;
    std::size_t begin = 0;
    json::Members members;
    std::vector<std::string> content;
    std::map<std::string, std::vector<std::string>> positions;
  };

  /// Runs the work of a callback. An exception must not pass through Expat, so it becomes the problem.
  template <class Step>
  static void guarded(void* self, const Step& step);
  void open(const char* name, const char** attributes);
  void close();
  void end_text(bool is_whole_content);
  void fail(std::string message);
  [[nodiscard]] std::string scalar(std::string_view text) const;
  [[nodiscard]] std::size_t offset() const;

  ParseOptions options_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::vector<OpenElement> open_;
  std::string text_;
  std::deque<Element> complete_;
  std::optional<Problem> problem_;
  std::optional<std::size_t> end_of_root_;
};

}  // namespace firn::xml
