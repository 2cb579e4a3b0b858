// A hash join: one side is grouped by its keys, and each row of the other finds its group.
#include <algorithm>
#include <utility>

#include "plan/traverse.h"
#include "runtime/operators/casts.h"
#include "runtime/operators/groups.h"
#include "runtime/operators/operators.h"

namespace firn::runtime {

using namespace plan;

namespace {

struct Side {
  std::size_t rows = 0;
  std::vector<ColumnVectorRef> keys;
};

struct Pairs {
  Rows left, right;
};

using Flags = Buffer<std::uint8_t>;

/// Returns the group of `built` that each row of `probing` matches.
Rows match(const Groups& built, const Side& probing, const std::vector<JoinKey>& keys) {
  Rows groups = built.find(probing.keys, probing.rows);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Buffer<std::uint8_t>& nulls = probing.keys[i]->nulls;
    for (std::size_t row = 0; !keys[i].null_safe && row < nulls.size(); ++row) {
      if (nulls[row] != 0) groups[row] = kNoRow;
    }
  }
  return groups;
}

/// `matches` has the one right row of each left row, or kNoRow.
Pairs unique_pairs(Rows matches) {
  Pairs pairs{Rows(matches.size()), std::move(matches)};
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < pairs.left.size(); ++row) {
    pairs.left[count] = row;
    pairs.right[count] = pairs.right[row];
    count += pairs.right[count] != kNoRow ? 1 : 0;
  }
  pairs.left.resize(count);
  pairs.right.resize(count);
  return pairs;
}

/// The pairs are in the order of the left rows.
Pairs pair_up(const Side& left, const Side& right, const std::vector<JoinKey>& keys, std::size_t most_pairs) {
  const Groups built(right.keys, right.rows);
  Rows groups = match(built, left, keys);
  if (built.count() == right.rows) return unique_pairs(std::move(groups));
  const auto [members, starts] = built.members();
  std::size_t count = 0;
  for (const std::uint32_t group : groups) count += group == kNoRow ? 0 : starts[group + 1] - starts[group];
  if (count > most_pairs) throw Declined();
  Pairs pairs{Rows(count), Rows(count)};
  count = 0;
  for (std::uint32_t row = 0; row < groups.size(); ++row) {
    if (groups[row] == kNoRow) continue;
    for (std::uint32_t at = starts[groups[row]]; at < starts[groups[row] + 1]; ++at) {
      pairs.left[count] = row;
      pairs.right[count++] = members[at];
    }
  }
  return pairs;
}

/// Returns the right row that an ASOF join gives each left row, or kNoRow. `nearness` is its inequality.
Rows nearest(const Join& node, const ExprRef& nearness, const RowSet& left, const RowSet& right, const Groups& built,
             Rows groups, Workspace& workspace) {
  const auto is = [&](Function function) { return nearness->call_of(function) != nullptr; };
  const Exprs& sides = children(*nearness);
  const bool first_is_less = is(Function::Less) || is(Function::LessEqual);
  if (!first_is_less && !is(Function::Greater) && !is(Function::GreaterEqual)) throw Declined();
  const bool right_is_first = reads_any(sides[0], ids_of(node.right->columns));
  const Type type = common_type(sides[0]->type, sides[1]->type);
  const auto values_of = [&](const ExprRef& side, const RowSet& rows) {
    return sortable(conformed(evaluate(side, rows, workspace), side->type, type), type, workspace.arena);
  };
  const ColumnVectorRef own = values_of(sides[right_is_first ? 1 : 0], left);
  const ColumnVectorRef other = values_of(sides[right_is_first ? 0 : 1], right);
  const bool is_strict = is(Function::Less) || is(Function::Greater);
  Groups::Members members = built.members();
  with_both(*own, *other, [&](const auto& wanted, const auto& times) {
    // Each group is sorted so that the rows which pass the inequality come first, and the nearest of them last.
    const auto is_further = [&](const auto& a, const auto& b) {
      return first_is_less == right_is_first ? a < b : b < a;
    };
    const auto comes_first = [&](std::uint32_t a, std::uint32_t b) {
      return !other->is_null(a) && (other->is_null(b) || is_further(times[a], times[b]));
    };
    const auto start_of = [&](std::size_t group) { return members.rows.begin() + members.starts[group]; };
    for (std::size_t group = 0; group < built.count(); ++group)
      std::sort(start_of(group), start_of(group + 1), comes_first);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::uint32_t group = std::exchange(groups[row], kNoRow);
      if (group == kNoRow || own->is_null(row)) continue;
      const auto end = std::partition_point(start_of(group), start_of(group + 1), [&](std::uint32_t each) {
        return !other->is_null(each) &&
               (is_strict ? is_further(times[each], wanted[row]) : !is_further(wanted[row], times[each]));
      });
      if (end != start_of(group)) groups[row] = end[-1];
    }
  });
  return groups;
}

RowSet side_by_side(const RowSet& left, const RowSet& right, Pairs pairs) {
  RowSet both = left.pick(std::move(pairs.left));
  both.add_all(right.pick(std::move(pairs.right)));
  return both;
}

void keep_where(const ExprRef& condition, const RowSet& left, const RowSet& right, Pairs& pairs, Workspace& workspace) {
  const Rows kept = rows_where(condition, side_by_side(left, right, pairs), workspace);
  for (Rows* rows : {&pairs.left, &pairs.right}) {
    for (std::size_t i = 0; i < kept.size(); ++i) (*rows)[i] = (*rows)[kept[i]];
    rows->resize(kept.size());
  }
}

Flags marked(const Rows& rows, std::size_t count) {
  Flags flags(count, 0);
  for (const std::uint32_t row : rows) {
    if (row != kNoRow) flags[row] = 1;
  }
  return flags;
}

Rows rows_with(const Flags& flags, std::uint8_t wanted) {
  Rows rows(flags.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < flags.size(); ++row) {
    rows[count] = row;
    count += flags[row] == wanted ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

void add_unmatched(Rows& own, Rows& other, std::size_t count) {
  const Rows alone = rows_with(marked(own, count), 0);
  own.insert(own.end(), alone.begin(), alone.end());
  other.resize(own.size(), kNoRow);
}

/// Returns the result of a semi, anti or mark join.
RowSet tested(const Plan& plan, RowSet left, const Flags& has_match) {
  const JoinKind kind = std::get<Join>(plan.node).kind;
  if (kind != JoinKind::Mark) return left.pick(rows_with(has_match, kind == JoinKind::Semi ? 1 : 0));
  left.set(plan.columns.back().id, share({Words(has_match.begin(), has_match.end())}));
  return left;
}

}  // namespace

JoinCondition::JoinCondition(const Join& join) {
  const ColumnSet left = ids_of(join.left->columns);
  const ColumnSet right = ids_of(join.right->columns);
  Exprs others;
  for (const ExprRef& part : conjuncts(join.on)) {
    const bool null_safe = part->call_of(Function::Same) != nullptr;
    const bool equates = null_safe || part->call_of(Function::Equal) != nullptr;
    const Exprs& sides = children(*part);
    if (equates && reads_only(sides[0], left) && reads_only(sides[1], right)) {
      keys.push_back({sides[0], sides[1], null_safe});
    } else if (equates && reads_only(sides[1], left) && reads_only(sides[0], right)) {
      keys.push_back({sides[1], sides[0], null_safe});
    } else {
      others.push_back(part);
    }
  }
  if (!others.empty()) rest = all_of(others);
}

RowSet run_join(const Plan& plan, const JoinCondition& condition, const RowSet& left, const RowSet& right,
                std::size_t most_pairs, Workspace& workspace) {
  const auto& node = std::get<Join>(plan.node);
  Side first{left.rows()};
  Side second{right.rows()};
  for (const JoinKey& key : condition.keys) {
    const Type type = common_type(key.left->type, key.right->type);
    first.keys.push_back(comparable(conformed(evaluate(key.left, left, workspace), key.left->type, type), type));
    second.keys.push_back(comparable(conformed(evaluate(key.right, right, workspace), key.right->type, type), type));
  }
  if (node.kind == JoinKind::AsOf) {
    if (!condition.rest) throw Declined();
    const Groups built(second.keys, second.rows);
    RowSet both = left;
    both.add_all(
        right.pick(nearest(node, condition.rest, left, right, built, match(built, first, condition.keys), workspace)));
    return both;
  }
  const bool only_tests = node.kind == JoinKind::Semi || node.kind == JoinKind::Anti || node.kind == JoinKind::Mark;
  if (only_tests && !condition.rest) {
    const Rows groups = match(Groups(second.keys, second.rows), first, condition.keys);
    Flags has_match(groups.size());
    std::ranges::transform(groups, has_match.begin(), [](std::uint32_t group) { return group != kNoRow; });
    return tested(plan, left, has_match);
  }
  const bool groups_left = first.rows < second.rows / 2;
  Pairs pairs = groups_left ? pair_up(second, first, condition.keys, most_pairs)
                            : pair_up(first, second, condition.keys, most_pairs);
  if (groups_left) std::swap(pairs.left, pairs.right);
  if (condition.rest) keep_where(condition.rest, left, right, pairs, workspace);
  if (only_tests) return tested(plan, left, marked(pairs.left, left.rows()));
  if (node.kind != JoinKind::Inner) add_unmatched(pairs.left, pairs.right, left.rows());
  if (node.kind == JoinKind::Full) add_unmatched(pairs.right, pairs.left, right.rows());
  return side_by_side(left, right, std::move(pairs));
}

}  // namespace firn::runtime
