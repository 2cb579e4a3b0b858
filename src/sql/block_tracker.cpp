#include "sql/block_tracker.h"

#include "base/words.h"

namespace firn::sql {

bool BlockTracker::may_begin_block() const {
  if (is_inside()) return is_one_of(previous_, "; BEGIN DECLARE THEN ELSE DO LOOP REPEAT");
  return previous_.empty() || (has_body_ && is_one_of(previous_, is_alert_ ? "THEN ACTION" : "AS THEN ACTION"));
}

void BlockTracker::settle(std::string_view next) {
  if (previous_ == "BEGIN") {
    // Of a pipe's `->>`, only the `>` signs arrive here.
    if (is_one_of(next, "; > TRANSACTION WORK NAME")) return;
    if (open_ == "D") open_.clear();
    open_ += 'B';
  } else if (starts_statement_ ? !is_one_of(next, "IF FOR WHILE LOOP REPEAT") : open_.back() == 'C') {
    open_.pop_back();
  }
}

void BlockTracker::take(std::string_view token) {
  if (unsettled_) settle(token);
  if (first_.empty()) first_ = token;
  is_alert_ = is_alert_ || (token == "ALERT" && is_one_of(previous_, "CREATE REPLACE ALTER") && !has_body_);
  has_body_ =
      has_body_ || (is_one_of(first_, "CREATE ALTER WITH") && is_one_of(token, "TASK PROCEDURE FUNCTION ALERT"));
  // Once the body is known to be a query, BEGIN can only be a name. An alert has a query before its body.
  if (!is_inside() && !is_alert_ && token == "SELECT" && previous_ != "(") has_body_ = false;

  const bool is_keyword = previous_ != "." && previous_ != ":";
  starts_statement_ = previous_ == ";" || previous_ == "BEGIN";
  unsettled_ = (token == "BEGIN" && may_begin_block()) || (token == "END" && is_keyword && is_inside());
  if (token == "DECLARE" && !is_inside() && may_begin_block()) open_ = "D";
  if (token == "CASE" && is_keyword && is_inside() && previous_ != "END") open_ += 'C';
  previous_ = token;
}

}  // namespace firn::sql
