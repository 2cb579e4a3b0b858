#include "cli/line_editor.h"

#include <fmt/core.h>
#include <histedit.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <span>

#include "base/join.h"
#include "base/strings.h"
#include "sql/secrets.h"
#include "sql/splitter.h"

namespace firn::cli {
namespace {

constexpr int kHistorySize = 2000;
constexpr std::size_t kMostListed = 60;

std::string history_path() {
  if (const char* named = std::getenv("FIRN_HISTORY")) return named;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.firn_history";
}

using HistoryList = std::unique_ptr<History, decltype(&history_end)>;

HistoryList new_history() {
  HistoryList list(history_init(), history_end);
  HistEvent event{};
  history(list.get(), &event, H_SETSIZE, kHistorySize);
  history(list.get(), &event, H_SETUNIQUE, 1);
  return list;
}

bool asks_to_leave(std::string_view text) {
  text = trimmed(text);
  if (text.ends_with(';')) text.remove_suffix(1);
  return same_ignoring_case(text, "exit") || same_ignoring_case(text, "quit") || text == "\\q";
}

bool is_word_character(char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || c == '$'; }

}  // namespace

class LineEditor::Terminal {
 public:
  explicit Terminal(Worker& worker) : worker_(worker) {
    load_history();
    EditLine* editor = editor_.get();
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_HIST, history, history_.get());
    el_set(editor, EL_PROMPT, +[](EditLine* asking) { return of(asking).prompt_.data(); });
    // While editing, Ctrl-C is a key like any other.
    el_set(editor, EL_SETTY, "-d", "-isig", nullptr);
    bind<&Terminal::enter>("firn-enter", {"\n", "\r"});
    bind<&Terminal::complete>("firn-complete", {"\t"});
    bind<&Terminal::abandon>("firn-abandon", {"^C"});
    bind<&Terminal::up>("firn-up", {"\033[A", "\033OA"});
    bind<&Terminal::down>("firn-down", {"\033[B", "\033OB"});
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  }

  std::optional<std::string> read() {
    const SessionSnapshot snapshot = worker_.snapshot();
    const execution::SessionContext& context = snapshot.context;
    prompt_ = fmt::format("{}{}{}{}> ", context.database, context.schema.empty() ? "" : ".", context.schema,
                          snapshot.in_transaction ? "*" : "");
    abandoned_ = false;
    el_set(editor_.get(), EL_PREP_TERM, 1);  // No key must be taken as a signal once the prompt shows.
    int size = 0;
    const char* line = el_gets(editor_.get(), &size);
    if (abandoned_) return "";
    if (line == nullptr) (void)std::fputs("\n", stderr);
    if (line == nullptr || asks_to_leave(line)) return std::nullopt;
    std::string entry(trimmed(line));
    if (!entry.empty()) {
      remember(entry);
      save_history();
    }
    return entry;
  }

 private:
  using Outcome = unsigned char;

  /// Adds an entry to the history, from which it can be recalled whole until the shell ends. Returns whether secrets
  /// were removed from the file's copy.
  bool remember(const std::string& entry) {
    const std::string kept = sql::without_secrets(entry);
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, entry.c_str());
    history(saved_history_.get(), &event, H_ENTER, kept.c_str());
    return kept != entry;
  }

  void save_history() {
    HistEvent event{};
    history(saved_history_.get(), &event, H_SAVE, history_path().c_str());
  }

  /// The history file is rewritten if it has secrets, as one from Firn 0.1 may.
  void load_history() {
    const HistoryList found = new_history();
    HistEvent event{};
    history(found.get(), &event, H_LOAD, history_path().c_str());
    bool had_secrets = false;
    for (int step = H_LAST; history(found.get(), &event, step) == 0; step = H_PREV) had_secrets |= remember(event.str);
    if (had_secrets) save_history();
  }

  static Terminal& of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<Terminal*>(self);
  }

  template <Outcome (Terminal::*Action)()>
  void bind(const char* name, std::initializer_list<const char*> keys) {
    const auto action = +[](EditLine* editor, int /*key*/) -> Outcome {
      try {
        return (of(editor).*Action)();
      } catch (const std::exception&) {
        return CC_ERROR;  // An exception cannot cross the C library.
      }
    };
    el_set(editor_.get(), EL_ADDFN, name, name, action);
    for (const char* key : keys) el_set(editor_.get(), EL_BIND, key, name, nullptr);
  }

  [[nodiscard]] std::string before_cursor() const {
    const LineInfo* line = el_line(editor_.get());
    return {line->buffer, line->cursor};
  }
  [[nodiscard]] std::string after_cursor() const {
    const LineInfo* line = el_line(editor_.get());
    return {line->cursor, line->lastchar};
  }
  void move_over(std::string_view text, int direction) {
    el_cursor(editor_.get(), direction * static_cast<int>(utf8::length(text)));
  }

  /// Ends the entry by the library's own ed-newline, which leaves the cursor below it.
  Outcome submit() {
    el_set(editor_.get(), EL_BIND, "^]", "ed-newline", nullptr);
    el_push(editor_.get(), "\035");
    return CC_NORM;
  }

  Outcome enter() {
    const std::string text = before_cursor() + after_cursor();
    sql::Splitter splitter;
    splitter.feed(text + '\n');
    if (!splitter.is_pending() || asks_to_leave(text)) return submit();
    el_insertstr(editor_.get(), "\n");
    return CC_REFRESH;
  }

  Outcome abandon() {
    abandoned_ = true;
    return submit();
  }

  Outcome up() {
    const std::string before = before_cursor();
    const std::size_t end = before.rfind('\n');
    if (end == std::string::npos) {
      el_push(editor_.get(), "\020");  // Ctrl-P
      return CC_NORM;
    }
    const std::string_view above = split_text(std::string_view(before).substr(0, end), "\n").back();
    const std::size_t column = utf8::offset(above, utf8::length(before.substr(end + 1)));
    move_over(before.substr(end - above.size() + column), -1);
    return CC_CURSOR;
  }

  Outcome down() {
    const std::string after = after_cursor();
    const std::vector<std::string_view> lines = split_text(after, "\n");
    if (lines.size() == 1) {
      el_push(editor_.get(), "\016");  // Ctrl-N
      return CC_NORM;
    }
    const std::size_t column = utf8::length(split_text(before_cursor(), "\n").back());
    move_over(after.substr(0, lines[0].size() + 1 + utf8::offset(lines[1], column)), 1);
    return CC_CURSOR;
  }

  Outcome complete() {
    const std::string before = before_cursor();
    const std::string word(std::find_if_not(before.rbegin(), before.rend(), is_word_character).base(), before.end());
    const bool after_dot = std::string_view(before).substr(0, before.size() - word.size()).ends_with('.');
    if (word.empty() && !after_dot) {
      el_insertstr(editor_.get(), "  ");
      return CC_REFRESH;
    }
    const std::vector<std::string> found = completions(std::string(word), after_dot);
    if (found.empty()) return CC_ERROR;
    const std::string shared(found.front().begin(), std::ranges::mismatch(found.front(), found.back()).in1);
    if (shared.size() > word.size()) {
      el_deletestr(editor_.get(), static_cast<int>(word.size()));
      el_insertstr(editor_.get(), shared.c_str());
      return CC_REFRESH;
    }
    if (found.size() == 1) return CC_NORM;
    const std::span listed(found.data(), std::min(found.size(), kMostListed));
    // The list goes below the entry. Redrawing clears as many lines upwards as the entry has.
    const std::size_t below = split_text(after_cursor(), "\n").size();
    const std::size_t height = below + split_text(before, "\n").size() - 1;
    fmt::print(stderr, "{}{}{}{}", std::string(below, '\n'), join_text(listed, "  "),
               listed.size() < found.size() ? "  ..." : "", std::string(height, '\n'));
    return CC_REDISPLAY;
  }

  /// No exception may pass through the editor's C code. The next statement reports whatever is wrong.
  std::vector<std::string> completions(std::string word, bool after_dot) {
    try {
      return worker_.perform(CompleteWord{std::move(word), after_dot}).completions;
    } catch (const std::exception&) {
      return {};
    }
  }

  Worker& worker_;
  HistoryList history_ = new_history();
  /// The same entries without their secrets, as the file has them.
  HistoryList saved_history_ = new_history();
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{el_init("firn", stdin, stdout, stderr), el_end};
  std::string prompt_;
  bool abandoned_ = false;
};

LineEditor::LineEditor(Worker& worker) {
  // In the C locale the library would drop every character beyond ASCII.
  if (MB_CUR_MAX == 1) (void)std::setlocale(LC_CTYPE, "C.UTF-8");
  terminal_ = std::make_unique<Terminal>(worker);
}

LineEditor::~LineEditor() = default;

std::optional<std::string> LineEditor::read() { return terminal_->read(); }

}  // namespace firn::cli
