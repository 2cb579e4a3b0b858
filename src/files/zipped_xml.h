// The XML documents inside a zip archive, through libzip and Expat.
#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

struct zip;
struct zip_file;
struct XML_ParserStruct;

namespace firn::files {

/// A start tag or an end tag. Names are without their namespaces.
struct XmlTag {
  bool is_start = true;
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  /// The text between the previous tag and this one.
  std::string text;

  [[nodiscard]] bool opens(std::string_view element) const { return is_start && name == element; }
  [[nodiscard]] bool closes(std::string_view element) const { return !is_start && name == element; }
  /// Returns an empty text if the attribute is missing.
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;
};

class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  friend class XmlReader;
  std::filesystem::path path_;
  std::unique_ptr<zip, void (*)(zip*)> handle_;
};

/// Gives the tags of one document in order. It throws if that is missing or damaged, and must not outlive the archive.
class XmlReader {
 public:
  XmlReader(const ZipArchive& archive, std::string name);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  /// Returns false after the last tag.
  bool read(XmlTag& tag);
  /// Returns how much of the document has been read, from 0 to 1.
  [[nodiscard]] double share_read() const;

 private:
  void parse_more();
  void add_tag(bool is_start, const char* name, const char** attributes);
  [[noreturn]] void fail() const;

  const ZipArchive& archive_;
  std::string name_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::uint64_t size_ = 0, offset_ = 0;
  std::deque<XmlTag> tags_;
  std::string text_;
  bool finished_ = false;
};

}  // namespace firn::files
