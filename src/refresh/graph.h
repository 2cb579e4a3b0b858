#pragma once

#include <set>

#include "refresh/compile.h"
#include "refresh/history/history.h"

// The dependency graph of the dynamic tables.
namespace firn::refresh {

/// A dynamic table as one catalog defines it.
struct Node {
  catalog::Relation table;
  TableName name;
  /// This is null if the query no longer compiles, and then `error` says why.
  CompiledRef compiled;
  std::optional<Error> error;
  /// The dynamic tables that share this one's data timestamps. They and `inputs` are kept if the query no longer binds.
  std::set<ObjectId> upstream;
  std::vector<GraphInput> inputs;
  bind::BoundDefinition bound;

  /// The objects and upstream plans that the node was made from. While they are unchanged, the node can be reused.
  std::vector<std::shared_ptr<const catalog::AnyObject>> sources;
  std::vector<std::pair<ObjectId, CompiledRef>> compiled_inputs;

  /// Whether a refresh that is not FULL reads this dependency's changes, and so needs its change tracking.
  [[nodiscard]] bool reads_changes_of(ObjectId input) const {
    return !table.is_custom_incremental() || bound.consumed.contains(input);
  }
  /// Returns the compiled query, or throws `error` if there is one.
  [[nodiscard]] const Compiled& plan() const;
};
using NodeRef = std::shared_ptr<const Node>;

/// A catalog's dynamic tables, compiled, and which reads which. Immutable, and without cycles.
class Graph {
 public:
  /// Reuses the nodes of `previous` whose sources are unchanged.
  Graph(catalog::CatalogRef catalog, const Graph* previous);
  /// Makes the first graph. Later ones take its engine over.
  Graph(catalog::CatalogRef catalog, bool is_embedded);

  [[nodiscard]] const catalog::CatalogRef& catalog() const { return catalog_; }
  /// Returns the nodes, upstream first.
  [[nodiscard]] const std::vector<NodeRef>& nodes() const { return order_; }
  /// Returns null if there is no such dynamic table.
  [[nodiscard]] NodeRef find(ObjectId table) const;
  [[nodiscard]] std::size_t position_of(ObjectId table) const { return positions_.at(table); }
  /// Compiles a new or changed table without adding it to the graph. Throws if its query is wrong.
  [[nodiscard]] NodeRef trial(const catalog::Relation& table) const;

  /// Returns the tables and all upstream of them, upstream first.
  [[nodiscard]] std::vector<NodeRef> closure(const std::set<ObjectId>& tables) const;
  [[nodiscard]] std::vector<ObjectId> connected(ObjectId table) const;
  /// Whether a stream or a dynamic table reads this one's changes, across a boundary or not.
  [[nodiscard]] bool has_consumers(ObjectId table) const { return consumed_.contains(table); }
  /// Returns the table's own lag, or for DOWNSTREAM the shortest among its consumers.
  [[nodiscard]] std::optional<Duration> target_lag(ObjectId table) const;

 private:
  void add_all(const Graph* previous);
  NodeRef add(const catalog::Relation& table, const Graph* previous, std::set<ObjectId>& path);
  template <class FindInput>
  void fill(Node& node, FindInput find_input) const;

  catalog::CatalogRef catalog_;
  bool is_embedded_;
  std::vector<NodeRef> order_;
  std::map<ObjectId, std::size_t> positions_;
  std::set<ObjectId> consumed_;
  std::map<ObjectId, Duration> lags_;
};
using GraphRef = std::shared_ptr<const Graph>;

}  // namespace firn::refresh
