#include "files/zipped_xml.h"

#include <expat.h>
#include <fmt/core.h>
#include <zip.h>

#include <algorithm>

#include "files/byte_file.h"
#include "files/text_window.h"

namespace firn::files {
namespace {

constexpr int kXmlPieceSize = 1 << 16;

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

std::string_view XmlTag::attribute(std::string_view wanted) const {
  const auto found = std::ranges::find(attributes, wanted, &std::pair<std::string, std::string>::first);
  return found == attributes.end() ? std::string_view() : found->second;
}

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : path_(path), handle_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!handle_) throw file_error(path, "it starts as a workbook or a zip archive, but is damaged or cut short");
}

bool ZipArchive::has(const std::string& name) const {
  return zip_name_locate(handle_.get(), name.c_str(), ZIP_FL_NOCASE) >= 0;
}

XmlReader::XmlReader(const ZipArchive& archive, std::string name)
    : archive_(archive),
      name_(std::move(name)),
      file_(zip_fopen(archive.handle_.get(), name_.c_str(), ZIP_FL_NOCASE), zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  zip_stat_t facts{};
  if (!file_ || !parser_ || zip_stat(archive.handle_.get(), name_.c_str(), ZIP_FL_NOCASE, &facts) != 0) fail();
  size_ = facts.size;
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* self, const char* element, const char** attributes) {
        static_cast<XmlReader*>(self)->add_tag(true, element, attributes);
      },
      [](void* self, const char* element) { static_cast<XmlReader*>(self)->add_tag(false, element, nullptr); });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    static_cast<XmlReader*>(self)->text_.append(text, static_cast<std::size_t>(size));
  });
}

void XmlReader::add_tag(bool is_start, const char* name, const char** attributes) {
  XmlTag& tag = tags_.emplace_back(XmlTag{is_start, std::string(local_name(name)), {}, std::exchange(text_, {})});
  for (; attributes != nullptr && *attributes != nullptr; attributes += 2)
    tag.attributes.emplace_back(local_name(attributes[0]), attributes[1]);
}

void XmlReader::fail() const {
  throw file_error(archive_.path(), fmt::format("its part {} is missing, damaged or encrypted", name_));
}

void XmlReader::parse_more() {
  void* buffer = XML_GetBuffer(parser_.get(), kXmlPieceSize);
  const zip_int64_t count = buffer == nullptr ? -1 : zip_fread(file_.get(), buffer, kXmlPieceSize);
  finished_ = count == 0;
  if (count < 0 || XML_ParseBuffer(parser_.get(), static_cast<int>(count), finished_ ? 1 : 0) != XML_STATUS_OK ||
      text_.size() > TextWindow::kMostBytes) {
    fail();
  }
  offset_ += static_cast<std::uint64_t>(count);
}

bool XmlReader::read(XmlTag& tag) {
  while (tags_.empty() && !finished_) parse_more();
  if (tags_.empty()) return false;
  tag = std::move(tags_.front());
  tags_.pop_front();
  return true;
}

double XmlReader::share_read() const {
  return static_cast<double>(offset_) / static_cast<double>(std::max<std::uint64_t>(size_, 1));
}

}  // namespace firn::files
