#include "files/parquet_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/strings.h"
#include "files/parquet_numbers.h"
#include "files/thrift.h"
#include "plan/file_source.h"

namespace firn::files {
namespace {

using namespace parquet;

constexpr int kDeepest = 1000;

struct Node {
  thrift::Struct element;
  std::vector<Node> children;

  [[nodiscard]] std::string name() const { return element.text(kName); }
  [[nodiscard]] bool is_repeated() const { return element.integer(kRepetition) == kRepeated; }
};

/// The footer lists the nodes of the tree in preorder.
Node take_tree(std::span<const thrift::Struct>& elements, int depth) {
  if (elements.empty() || depth > kDeepest) throw Malformed();
  Node node{elements.front()};
  elements = elements.subspan(1);
  for (std::int64_t left = node.element.integer(kChildCount).value_or(0); left > 0; --left)
    node.children.push_back(take_tree(elements, depth + 1));
  return node;
}

void list_tree(const Node& node, std::vector<thrift::Struct>& elements) {
  elements.push_back(node.element);
  for (const Node& child : node.children) list_tree(child, elements);
}

bool holds_bytes(const Node& node) {
  const std::optional<std::int64_t> type = node.element.integer(kPhysicalType);
  return type == kByteArray || type == kFixedByteArray;
}

std::optional<int> wide_scale(const Node& node) {
  const thrift::Struct decimal = node.element.part(kLogicalType).part(kLogicalDecimal);
  const std::int64_t precision =
      decimal.integer(kDecimalPrecision).value_or(node.element.integer(kPrecision).value_or(0));
  if (!holds_bytes(node) || precision <= kMaxPrecision) return std::nullopt;
  return static_cast<int>(decimal.integer(kDecimalScale).value_or(node.element.integer(kScale).value_or(0)));
}

/// The bytes inside a VARIANT are its encoding, and are the engine's to read.
bool is_variant(const Node& node) {
  return node.element.part(kLogicalType).has(kLogicalVariant) ||
         (node.children.size() > 1 && node.children[0].name() == "metadata" && holds_bytes(node.children[0]) &&
          node.children[1].name() == "value");
}

/// A required member adds no definition level, so the pages of the leaf read as before.
void wrap_wide_decimal(Node& node, int scale) {
  if (node.is_repeated()) {
    throw Error(errc::kBadFile, fmt::format("'{}' is a list of decimals of more than 38 digits in Parquet's old layout "
                                            "for lists, which Firn cannot read",
                                            node.name()));
  }
  Node bytes{node.element};
  for (const int field : {kConvertedType, kScale, kPrecision, kLogicalType}) {
    node.element.erase(field);
    bytes.element.erase(field);
  }
  bytes.element.set(kRepetition, kRequired);
  bytes.element.set(kName, fmt::format("{}{}", kWideDecimalMark, scale));
  bytes.element.erase(kFieldId);
  node.element.erase(kPhysicalType);
  node.element.erase(kTypeLength);
  node.element.set(kChildCount, 1);
  node.children = {std::move(bytes)};
}

bool mark_namesakes(std::vector<Node>& members) {
  std::map<std::string, int> counts;
  bool changed = false;
  for (Node& member : members) {
    const int earlier = counts[ascii_lower(member.name())]++;
    if (earlier == 0 && !member.name().empty()) continue;
    member.element.set(kName, fmt::format("{}{}{}", member.name(), kNamesakeMark, earlier));
    changed = true;
  }
  return changed;
}

bool mark_lookalike_of_int96(std::vector<Node>& members) {
  if (!std::ranges::equal(members, kInt96Members, {}, &Node::name) ||
      !members[1].element.part(kLogicalType).has(kLogicalTime))
    return false;
  members[0].element.set(kName, fmt::format("{}{}0", members[0].name(), kNamesakeMark));
  return true;
}

/// Rewrites a node so that the engine reads it correctly. Returns whether it changed anything.
bool adapt(Node& node, bool nested, bool bytes_as_text) {
  if (const std::optional<int> scale = wide_scale(node)) {
    wrap_wide_decimal(node, *scale);
    return true;
  }
  if (holds_bytes(node) && bytes_as_text && (nested || node.is_repeated()) && !node.element.has(kConvertedType) &&
      !node.element.has(kLogicalType)) {
    node.element.set(kConvertedType, kConvertedText);
    return true;
  }
  if (is_variant(node)) return false;
  bool changed = mark_namesakes(node.children) || mark_lookalike_of_int96(node.children);
  for (Node& child : node.children) changed = adapt(child, true, bytes_as_text) || changed;
  return changed;
}

}  // namespace

ParquetSchema read_parquet_schema(std::string_view footer, bool bytes_as_text) {
  ByteReader reader{footer};
  thrift::Struct metadata(reader);
  std::vector<thrift::Struct> elements = metadata.list(kFileSchema);
  std::span<const thrift::Struct> rest(elements);
  Node root = take_tree(rest, 0);
  if (root.children.empty()) throw Error(errc::kBadFile, "it has no columns");

  ParquetSchema schema;
  bool changed = false;
  // Columns are read by position, so their own names need no mark.
  for (Node& column : root.children) {
    schema.columns.push_back({utf8::encode(utf8::decode(column.name())), wide_scale(column)});
    changed = adapt(column, false, bytes_as_text) || changed;
  }
  if (!changed) return schema;
  elements.clear();
  list_tree(root, elements);
  metadata.set(kFileSchema, elements);
  schema.changed_footer = metadata.encoded();
  return schema;
}

}  // namespace firn::files
