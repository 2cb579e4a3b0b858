#include "sql/script.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/words.h"
#include "sql/grammar.h"
#include "sql/placeholders.h"

namespace firn::sql {
namespace {

using namespace steps;
using Kind = Declaration::Kind;

constexpr int kDefaultExceptionCode = -20000;
constexpr int kLowestExceptionCode = -20999;

std::string stand_in(const Identifier& /*name*/) { return "X"; }

class ScriptParser {
 public:
  ScriptParser(std::string_view text, const Reading& reading) : in_(text, reading, stand_in) {}

  Script parse(const std::vector<std::string>& parameters) {
    declare({.name = "SQLCODE", .type = Type::number()});
    declare({.name = "SQLERRM", .type = Type::varchar()});
    declare({.name = "SQLSTATE", .type = Type::varchar()});
    declare({.name = "SQLROWCOUNT", .type = Type::number()});
    declare({.name = "SQLFOUND", .type = Type::boolean()});
    declare({.name = "SQLNOTFOUND", .type = Type::boolean()});
    declare({.name = "SQLID", .type = Type::varchar()});
    declare({.name = "ACTIVITY_COUNT", .type = Type::number()});
    for (const std::string& name : parameters) declare({.name = name});
    step(script_.body);
    in_.accept(";");
    if (!in_.at(Token::Kind::End)) throw in_.unexpected();
    if (!jumps_.empty()) throw syntax_error(jumps_[0].location, jumps_[0].name, "No loop around it has this label.");
    return std::move(script_);
  }

 private:
  Slot declare(Declaration declaration) {
    declaration.previous = std::exchange(scope_, script_.declarations.size());
    script_.declarations.push_back(std::move(declaration));
    return scope_;
  }

  /// Reads the name of a variable, with or without a colon, and returns its slot if it is of one of these kinds.
  Slot variable(std::initializer_list<Kind> kinds, std::string_view noun) {
    const Location location = in_.location();
    const bool has_colon = in_.at(Token::Kind::Variable) && placeholder_of(in_.peek().value);
    const std::string name = has_colon ? ascii_upper(in_.next().value.substr(1)) : in_.identifier().name;
    const std::optional<Slot> slot = script_.find(name, scope_);
    if (slot && std::ranges::count(kinds, script_.declarations[*slot].kind) > 0) return *slot;
    throw compilation_error(errc::kInvalidIdentifier,
                            fmt::format("invalid identifier '{}'\nNo {} of this name is declared.", name, noun),
                            location);
  }

  std::vector<Slot> targets() {
    return in_.list([&](Cursor& /*in*/) { return variable({Kind::Value}, "variable"); });
  }

  Fragment fragment(std::string text, Location start) { return {std::move(text), start, scope_, script_.fragments++}; }

  Fragment expression() {
    const Location start = in_.location();
    return fragment(std::string(grammar::expression_with_text(in_)->text), start);
  }

  Fragment checked_sql(std::string text, Location start) {
    Reading reading = in_.reading();
    reading.start = start;
    check_syntax(text, reading);
    return fragment(std::move(text), start);
  }

  /// Reads a SQL statement in parentheses.
  Fragment enclosed_sql() {
    if (!in_.at("(") || in_.at(")", 1)) throw in_.unexpected("Expected a statement in parentheses.");
    const Token& first = in_.peek(1);
    in_.skip_parentheses();
    const std::string_view text = in_.text_from(first);
    return checked_sql(std::string(text.substr(0, text.size() - 1)), first.location);
  }

  [[nodiscard]] bool at_enclosed_statement() const { return in_.at("( CALL") || in_.at("( EXECUTE IMMEDIATE"); }

  /// Reads a statement up to its `;`. An INTO of a query or call becomes spaces, so that positions stay as they were.
  Run sql_statement() {
    const Token& first = in_.peek();
    Run run;
    std::string_view into;
    if (in_.at_any("SELECT WITH CALL")) {
      while (!in_.at_end()) {
        if (in_.at("(")) {
          in_.skip_parentheses();
        } else if (const Token& token = in_.peek(); in_.accept("INTO")) {
          run.into = targets();
          into = in_.text_from(token);
        } else {
          in_.next();
        }
      }
    } else {
      grammar::skip_statement(in_);
    }
    std::string text(in_.text_from(first));
    if (!into.empty()) {
      const auto start = text.begin() + (into.data() - first.text.data());
      std::replace_if(start, start + std::ssize(into), [](char c) { return c != '\n'; }, ' ');
    }
    run.sql = checked_sql(std::move(text), first.location);
    return run;
  }

  /// Reads what is assigned to a variable. `target` gives its slot, and is called after the value is read.
  Step assigned(bool is_result_set, const std::function<Slot()>& target) {
    const Location location = in_.location();
    if (is_result_set) {
      in_.accept("ASYNC");
      Fragment sql = enclosed_sql();
      return {Run{.sql = std::move(sql), .result_set = target()}, location};
    }
    if (at_enclosed_statement()) {
      Fragment sql = enclosed_sql();
      return {Run{std::move(sql), {target()}}, location};
    }
    Fragment value = expression();
    return {Assign{target(), std::move(value)}, location};
  }

  void describe_cursor(Declaration& cursor) {
    cursor.kind = Kind::Cursor;
    in_.expect("FOR");
    if (in_.at(";", 1)) {
      cursor.result_set = variable({Kind::ResultSet}, "result set");
    } else {
      cursor.query = sql_statement().sql;
    }
  }

  void describe_exception(Declaration& exception) {
    exception.kind = Kind::Exception;
    exception.code = kDefaultExceptionCode;
    if (!in_.accept("(")) return;
    const Location location = in_.location();
    const std::size_t size = in_.accept("-") ? in_.whole_number() : 0;
    if (std::cmp_less(size, -kDefaultExceptionCode) || std::cmp_greater(size, -kLowestExceptionCode)) {
      throw compilation_error(
          errc::kInvalidValue,
          fmt::format("An exception's number must be from {} to {}.", kLowestExceptionCode, kDefaultExceptionCode),
          location);
    }
    exception.code = -static_cast<int>(size);
    in_.expect(",");
    exception.message = in_.expect(Token::Kind::String).value;
    in_.expect(")");
  }

  [[nodiscard]] bool at_lone_decimal(std::size_t ahead) const {
    if (in_.at("-", ahead)) ++ahead;
    return in_.at(Token::Kind::Number, ahead) && in_.peek(ahead).text.find('.') != std::string_view::npos &&
           in_.at(";", ahead + 1);
  }

  /// Reads a declaration of DECLARE or LET.
  void declaration(Steps& steps) {
    const Identifier name = in_.identifier();
    Declaration declared{.name = name.name};
    if (in_.accept("CURSOR")) {
      describe_cursor(declared);
    } else if (in_.accept("EXCEPTION")) {
      describe_exception(declared);
    } else if (in_.at("PROCEDURE")) {
      throw unsupported("nested procedures", in_.location());
    } else if (in_.accept("RESULTSET")) {
      declared.kind = Kind::ResultSet;
    } else if (!in_.at_any(":= DEFAULT")) {
      declared.type = grammar::type(in_);
    } else if (at_lone_decimal(1)) {
      // Otherwise a first value of 1.5 would hold the variable to one decimal.
      declared.type = Type::floating();
    }
    const bool takes_value = declared.kind == Kind::Value || declared.kind == Kind::ResultSet;
    const auto add = [&] {
      steps.push_back({Reset{declare(declared)}, name.location});
      return scope_;
    };
    if (takes_value && in_.accept_any(":= DEFAULT")) {
      Step first_value = assigned(declared.kind == Kind::ResultSet, add);
      steps.push_back(std::move(first_value));
    } else {
      add();
    }
  }

  /// Reads steps up to one of these words. What they declare goes out of scope after them.
  Steps steps_until(std::string_view ends) {
    const Slot outer = scope_;
    Steps steps;
    while (!in_.at_any(ends) || in_.at(":=", 1)) {
      if (in_.at(Token::Kind::End)) throw in_.unexpected("Expected 'END'.");
      step(steps);
      in_.expect(";");
    }
    scope_ = outer;
    return steps;
  }

  Handler handler() {
    Handler handler;
    for (bool more = true; more; more = in_.accept("OR")) {
      if (in_.accept("STATEMENT_ERROR")) {
        handler.takes_statement_errors = true;
      } else if (in_.accept("EXPRESSION_ERROR")) {
        handler.takes_expression_errors = true;
      } else if (in_.accept("OTHER")) {
        handler.takes_others = true;
      } else {
        handler.exceptions.push_back(variable({Kind::Exception}, "exception"));
      }
    }
    handler.continues = !in_.accept("EXIT") && in_.accept("CONTINUE");
    in_.expect("THEN");
    ++open_handlers_;
    handler.body = steps_until("WHEN END");
    --open_handlers_;
    return handler;
  }

  Block block() {
    const Slot outer = scope_;
    Block block;
    if (in_.accept("DECLARE")) {
      while (!in_.at("BEGIN")) {
        declaration(block.declarations);
        in_.expect(";");
      }
    }
    in_.expect("BEGIN");
    block.body = steps_until("EXCEPTION END");
    if (in_.accept("EXCEPTION")) {
      in_.expect("WHEN");
      for (bool more = true; more; more = in_.accept("WHEN")) block.handlers.push_back(handler());
    }
    in_.expect("END");
    scope_ = outer;
    return block;
  }

  /// Reads conditions, with `word` between them, their steps, and ELSE. `before` is put before each condition.
  Branch branches(std::string_view word, const std::string& before) {
    Branch branch;
    for (bool more = true; more; more = in_.accept(word)) {
      Fragment& condition = branch.conditions.emplace_back(expression());
      if (!before.empty()) condition.text = fmt::format("{}({})", before, condition.text);
      in_.expect("THEN");
      branch.bodies.push_back(steps_until(fmt::format("{} ELSE END", word)));
    }
    branch.bodies.push_back(in_.accept("ELSE") ? steps_until("END") : Steps());
    in_.expect("END");
    return branch;
  }

  /// The operand of a simple CASE is evaluated once, into a variable that no name of the user's reaches.
  Branch case_branches(Steps& steps) {
    std::string comparison;
    if (const Location location = in_.location(); !in_.at("WHEN")) {
      Fragment operand = expression();
      const Slot slot = declare({.name = "CASE OPERAND"});
      steps.push_back({Reset{slot}, location});
      steps.push_back({Assign{slot, std::move(operand)}, location});
      comparison = R"("CASE OPERAND" = )";
    }
    in_.expect("WHEN");
    Branch branch = branches("WHEN", comparison);
    in_.accept("CASE");
    return branch;
  }

  /// Reads a statement in parentheses, and adds a step that keeps its rows in a result set without a name.
  Slot unnamed_result_set(Steps& steps) {
    steps.push_back(assigned(true, [&] { return declare({Kind::ResultSet}); }));
    return scope_;
  }

  std::variant<Conditions, Counter, Rows> for_range(Steps& steps) {
    const std::string name = in_.identifier().name;
    in_.expect("IN");
    const bool is_query = in_.at("(") && in_.at_any("DO LOOP", in_.length_of_parentheses());
    if (is_query || in_.at_any("DO LOOP", 1)) {
      const Slot source =
          is_query ? unnamed_result_set(steps) : variable({Kind::Cursor, Kind::ResultSet}, "cursor or result set");
      return Rows{declare({Kind::Record, name}), source};
    }
    Counter counter{.is_reversed = in_.accept("REVERSE")};
    counter.from = expression();
    in_.expect("TO");
    counter.to = expression();
    counter.slot = declare({.name = name, .type = Type::number()});
    return counter;
  }

  Loop loop(Steps& steps) {
    const Slot outer = scope_;
    const std::size_t earlier_jumps = jumps_.size();
    std::string keyword = in_.next().value;
    Loop loop;
    if (keyword == "FOR") loop.over = for_range(steps);
    if (keyword == "WHILE") loop.over = Conditions{expression()};
    if (keyword == "FOR" || keyword == "WHILE") {
      if (in_.accept("LOOP")) {
        keyword = "LOOP";
      } else {
        in_.expect("DO");
      }
    }
    ++open_loops_;
    loop.body = steps_until(keyword == "REPEAT" ? "UNTIL" : "END");
    --open_loops_;
    if (in_.accept("UNTIL")) loop.over = Conditions{.until = expression()};
    in_.expect("END " + keyword);
    if (!in_.at_end()) loop.label = in_.identifier().name;
    const auto own = std::ranges::remove(std::span(jumps_).subspan(earlier_jumps), loop.label, &Identifier::name);
    jumps_.resize(jumps_.size() - own.size());
    scope_ = outer;
    return loop;
  }

  Jump jump() {
    if (open_loops_ == 0) throw in_.unexpected("It must be inside a loop.");
    Jump jump{is_one_of(in_.next().value, "BREAK EXIT")};
    if (!in_.at_end()) jump.label = jumps_.emplace_back(in_.identifier()).name;
    return jump;
  }

  Return returned(Steps& steps) {
    if (in_.at_end()) return {};
    if (!in_.accept("TABLE")) return {expression()};
    if (in_.at_query() || at_enclosed_statement()) return {.table = unnamed_result_set(steps)};
    in_.expect("(");
    const bool of_cursor = in_.accept("RESULTSET_FROM_CURSOR (");
    const Slot slot = of_cursor ? variable({Kind::Cursor}, "cursor") : variable({Kind::ResultSet}, "result set");
    in_.expect(of_cursor ? ") )" : ")");
    return {.table = slot};
  }

  Raise raise() {
    if (!in_.at_end()) return {variable({Kind::Exception}, "exception")};
    if (open_handlers_ == 0) throw in_.unexpected("Outside a handler, RAISE needs the name of an exception.");
    return {};
  }

  std::optional<Step> cursor_step() {
    const Location location = in_.location();
    if (!in_.at_any("OPEN FETCH CLOSE")) return std::nullopt;
    const std::string verb = in_.next().value;
    const Slot cursor = variable({Kind::Cursor}, "cursor");
    if (verb == "CLOSE") return Step{Close{cursor}, location};
    if (verb == "FETCH") {
      in_.expect("INTO");
      return Step{Fetch{cursor, targets()}, location};
    }
    Open open{cursor};
    if (in_.accept("USING")) open.arguments = in_.parenthesized_list([&](Cursor& /*in*/) { return expression(); });
    return Step{std::move(open), location};
  }

  /// Reads a statement that needs no step. An ASYNC statement has ended before the next begins, so nothing is awaited.
  bool skip_idle_statement() {
    if (in_.accept("NULL") || in_.accept("AWAIT ALL")) return true;
    if (!in_.accept_any("AWAIT CANCEL")) return false;
    variable({Kind::ResultSet}, "result set");
    return true;
  }

  /// Adds the steps of one statement.
  void step(Steps& steps) {
    const Cursor::Nesting nesting(in_);
    const Location location = in_.location();
    const auto add = [&](auto node) { steps.push_back({std::move(node), location}); };
    if (in_.at(":=", 1)) {
      const Slot target = variable({Kind::Value, Kind::ResultSet}, "variable");
      in_.next();
      steps.push_back(assigned(script_.declarations[target].kind == Kind::ResultSet, [&] { return target; }));
    } else if (in_.accept("LET")) {
      declaration(steps);
    } else if (grammar::at_block(in_)) {
      add(block());
    } else if (in_.accept("IF")) {
      add(branches("ELSEIF", ""));
      in_.expect("IF");
    } else if (in_.accept("CASE")) {
      add(case_branches(steps));
    } else if (in_.at_any("FOR WHILE REPEAT LOOP")) {
      add(loop(steps));
    } else if (in_.at_any("BREAK EXIT CONTINUE ITERATE")) {
      add(jump());
    } else if (in_.accept("RETURN")) {
      add(returned(steps));
    } else if (in_.accept("RAISE")) {
      add(raise());
    } else if (in_.accept("ASYNC")) {
      add(Run{enclosed_sql()});
    } else if (in_.at(Token::Kind::Word) && in_.peek().value.starts_with("SYSTEM$")) {
      add(Assign{std::nullopt, expression()});
    } else if (std::optional<Step> of_cursor = cursor_step()) {
      steps.push_back(*std::move(of_cursor));
    } else if (!skip_idle_statement()) {
      add(sql_statement());
    }
  }

  Cursor in_;
  Script script_;
  Slot scope_ = 0;
  int open_loops_ = 0;
  int open_handlers_ = 0;
  /// The labels of BREAK and CONTINUE whose loop has not ended yet. A loop's label comes at its end.
  Identifiers jumps_;
};

}  // namespace

std::optional<Slot> Script::find(std::string_view name, Slot scope) const {
  for (Slot slot = scope;; slot = declarations[slot].previous) {
    if (declarations[slot].name == name) return slot;
    if (slot == 0) return std::nullopt;
  }
}

Script parse_script(std::string_view text, const Reading& reading, const std::vector<std::string>& parameters) {
  return ScriptParser(text, reading).parse(parameters);
}

}  // namespace firn::sql
