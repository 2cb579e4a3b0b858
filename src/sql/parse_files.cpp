// Parses the statements about stages, file formats, pipes, COPY, PUT, GET, LIST and REMOVE.
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "base/words.h"
#include "sql/grammar.h"
#include "sql/parser.h"
#include "types/json.h"

namespace firn::sql {

StageLocation parse_stage_location(std::string_view text, Location location) {
  using Kind = StageLocation::Kind;
  if (!text.starts_with('@')) {
    if (text.find("://") != std::string_view::npos) return {Kind::Url, {{}, location}, std::string(text)};
    throw compilation_error(
        errc::kSyntax, fmt::format("invalid location '{}': it must begin with @, or be a cloud URL.", text), location);
  }
  StageLocation stage{Kind::Named, {{}, location}};
  std::string name;
  std::size_t end = 1;
  for (bool quoted = false; end < text.size() && (quoted || text[end] != '/'); ++end) {
    if (text[end] == '"') quoted = !quoted;
    if (text[end] == '%' && !quoted && (name.empty() || name.ends_with('.'))) {
      stage.kind = Kind::Table;
    } else {
      name += text[end];
    }
  }
  stage.path = text.substr(std::min(end + 1, text.size()));
  if (name == "~") {
    stage.kind = Kind::User;
  } else {
    stage.name.parts = parse_name(name).parts;
  }
  return stage;
}

namespace grammar {
namespace {

constexpr std::size_t kMostFields = 4096;

StageLocation stage_location(Cursor& in) {
  const Location location = in.location();
  return parse_stage_location(in.at(Token::Kind::Location) ? in.next().value : in.string(), location);
}

std::string local_path(Cursor& in) {
  constexpr std::string_view kScheme = "file://";
  const Location location = in.location();
  const std::string url = in.at(Token::Kind::Location) ? in.next().value : in.string();
  if (starts_ignoring_case(url, kScheme) && url.size() > kScheme.size()) return url.substr(kScheme.size());
  throw syntax_error(location, url, "A local path is written file://path.");
}

bool at_file_option(const Cursor& in) { return in.at(Token::Kind::Word) && in.at("=", 1); }

/// Reads an option's value. A name keeps its quotes, so that it can be parsed again.
std::string plain_value(Cursor& in, bool is_name) {
  if (in.at(Token::Kind::String) || in.at(Token::Kind::Variable)) return in.string();
  if (is_name) {
    std::string text;
    for (const std::string& part : in.name().parts) {
      text += text.empty() ? "\"" : ".\"";
      for (const char c : part) text.append(c == '"' ? 2 : 1, c);
      text += '"';
    }
    return text;
  }
  if (in.at(Token::Kind::Number) || in.at(Token::Kind::QuotedName)) return in.next().value;
  const std::string word = in.expect(Token::Kind::Word).value;
  return in.accept("%") ? word + '%' : word;
}

std::string option_value(Cursor& in, std::string_view name);

std::string nested_options(Cursor& in) {
  json::Members members;
  while (!in.accept(")")) {
    const Token& key = in.at(Token::Kind::QuotedName) ? in.next() : in.expect(Token::Kind::Word);
    if (std::ranges::find(members, key.value, &json::Members::value_type::first) != members.end()) {
      throw compilation_error(errc::kInvalidValue, fmt::format("duplicate property '{}'", key.value), key.location);
    }
    in.expect("=");
    members.emplace_back(key.value, json::string(option_value(in, key.value)));
    in.accept(",");
  }
  return json::object(std::move(members));
}

std::string option_value(Cursor& in, std::string_view name) {
  const Cursor::Nesting nesting(in);
  const bool is_format = is_one_of(name, "FILE_FORMAT STAGE_FILE_FORMAT");
  const bool is_list =
      is_one_of(name, "FILES NULL_IF STORAGE_ALLOWED_LOCATIONS STORAGE_BLOCKED_LOCATIONS OAUTH_SCOPES NOTIFY_USERS");
  const bool enclosed = in.accept("(");
  if (enclosed && !is_list && (in.at("=", 1) || in.at(")"))) return nested_options(in);
  std::vector<std::string> items;
  if (!enclosed || !in.at(")")) {
    do {
      items.push_back(plain_value(in, is_format || name == "FORMAT_NAME"));
    } while (enclosed && is_list && in.accept(","));
  }
  if (enclosed) in.expect(")");
  if (is_format) return json::object({{"FORMAT_NAME", json::string(items.front())}});
  if (!is_list) return items.front();
  for (std::string& item : items) item = json::string(item);
  return json::array(items);
}

/// Records the `$n` and METADATA$ columns that the statement uses, since those decide which columns the stage has.
void note_columns_used(const Cursor& in, StageTable& table) {
  for (const Token& token : in.tokens()) {
    if (token.kind == Token::Kind::Position) {
      const std::size_t position = token.value.size() <= 4 ? std::stoul(token.value) : 0;
      if (position <= kMostFields) table.width = std::max(table.width, position);
    } else if ((token.kind == Token::Kind::Word || token.kind == Token::Kind::QuotedName) &&
               token.value.starts_with("METADATA$")) {
      table.metadata.push_back(token.value);
    }
  }
}

void transformation(Cursor& in, CopyIntoTable& copy) {
  const Location location = in.location();
  const QueryPtr tree = query(in);
  const auto* select = std::get_if<Select>(&tree->body);
  const auto* source = select != nullptr && select->from ? std::get_if<StageTable>(&select->from->node) : nullptr;
  if (source == nullptr || source->directory || select->distinct || select->where || select->group_by ||
      select->having || select->qualify || !tree->with.empty() || !tree->order_by.empty() || tree->limit) {
    throw compilation_error(errc::kNotSimple,
                            "COPY statement only supports simple SELECT from stage statements for import.", location);
  }
  copy.source = *source;
  copy.alias = select->from->alias;
  copy.items = select->items;
}

QueryPtr select_all(TableRef from, ExprPtr more = nullptr) {
  const Location location = from.location;
  Select select{.items = {{std::make_shared<const Expr>(Expr{Star{}, location, "*"})}},
                .from = std::make_shared<const TableRef>(std::move(from))};
  if (more) select.items.push_back({std::move(more)});
  return std::make_shared<const Query>(Query{.body = std::move(select), .location = location});
}

Unload unload(Cursor& in) {
  Unload statement{stage_location(in)};
  in.expect("FROM");
  const Location location = in.location();
  if (in.accept("(")) {
    statement.rows = query(in);
    in.expect(")");
  } else {
    statement.rows = select_all({.node = NamedTable{in.name()}, .location = location});
  }
  for (;;) {
    file_options(in, statement.options);
    if (!statement.partitioned && in.accept("PARTITION BY")) {
      statement.partitioned = true;
      statement.rows = select_all({.node = DerivedTable{statement.rows}, .location = location}, expression(in));
    } else if (in.at("HEADER")) {
      statement.options.push_back({"HEADER", "TRUE", false, in.next().location});
    } else {
      return statement;
    }
  }
}

}  // namespace

Option file_option(Cursor& in) {
  Option option{.location = in.location()};
  option.name = in.expect(Token::Kind::Word).value;
  in.expect("=");
  option.value = option_value(in, option.name);
  return option;
}

void file_options(Cursor& in, Options& options) {
  for (;;) {
    if (attachment_option(in, options)) continue;
    if (in.at_any("WITH ,") && in.at("=", 2)) in.next();
    if (!at_file_option(in)) return;
    options.push_back(file_option(in));
  }
}

bool file_object_action(Cursor& in, Alter& alter) {
  if (alter.kind == ObjectKind::Pipe && in.accept("REFRESH")) {
    alter.action = Alter::Action::Refresh;
    while (in.at_any("PREFIX MODIFIED_AFTER")) alter.options.push_back(file_option(in));
    return true;
  }
  if (alter.kind != ObjectKind::Stage && alter.kind != ObjectKind::FileFormat) return false;
  if (in.accept("SET")) {
    file_options(in, alter.options);
    if (alter.options.empty()) throw in.unexpected();
    return true;
  }
  if (alter.kind != ObjectKind::Stage || !in.accept("REFRESH")) return false;
  alter.action = Alter::Action::Refresh;
  if (in.at("SUBPATH =")) alter.options.push_back(file_option(in));
  return true;
}

bool at_stage(const Cursor& in) {
  const auto is_stage = [&](std::size_t ahead) {
    return (in.at(Token::Kind::Location, ahead) || in.at(Token::Kind::String, ahead)) &&
           (in.peek(ahead).value.starts_with('@') || in.peek(ahead).value.find("://") != std::string::npos);
  };
  return is_stage(0) || (in.at("DIRECTORY (") && is_stage(2));
}

StageTable stage_table(Cursor& in) {
  const bool directory = in.accept("DIRECTORY (");
  StageTable table{.location = stage_location(in), .directory = directory};
  note_columns_used(in, table);
  if (!directory && !(in.at("(") && in.at("=>", 2) && in.accept("("))) return table;
  while (!in.accept(")")) {
    if (!directory && in.accept("FILE_FORMAT =>")) {
      table.format = option_value(in, "FILE_FORMAT");
    } else if (!directory && in.accept("PATTERN =>")) {
      table.pattern = in.string();
    } else {
      throw in.unexpected("A stage takes FILE_FORMAT => name and PATTERN => 'regex'.");
    }
    in.accept(",");
  }
  return table;
}

void list_file_names(Call& call) {
  for (std::size_t i = 0; i < call.arg_names.size() && call.name.last() == "INFER_SCHEMA"; ++i) {
    const Operation* tuple = call.args[i]->operation(Operator::Tuple);
    if (call.arg_names[i] != "FILES" || tuple == nullptr) continue;
    std::vector<std::string> names;
    for (const ExprPtr& item : tuple->operands) {
      const Literal* name = item->literal(Literal::Kind::String);
      if (name == nullptr) throw syntax_error(item->location, item->text, "FILES takes a list of strings.");
      names.push_back(json::string(name->value));
    }
    Expr list = *call.args[i];
    list.node = Literal{Literal::Kind::String, json::array(names)};
    call.args[i] = std::make_shared<const Expr>(std::move(list));
  }
}

Statement::Node copy_into(Cursor& in) {
  if (in.at(Token::Kind::Location) || in.at(Token::Kind::String) || in.at(Token::Kind::Variable)) return unload(in);
  CopyIntoTable copy{in.name()};
  if (in.at("(")) copy.columns = in.identifier_list();
  if (!in.accept("FROM")) {
    copy.source.location = {StageLocation::Kind::Table, copy.table};
  } else if (in.accept("(")) {
    transformation(in, copy);
    in.expect(")");
  } else {
    copy.source.location = stage_location(in);
  }
  file_options(in, copy.options);
  return copy;
}

PipeDefinition pipe_definition(Cursor& in) {
  in.expect("AS");
  const bool enclosed = in.accept("(");
  const Token& first = in.peek();
  in.expect("COPY INTO");
  if (!std::holds_alternative<CopyIntoTable>(copy_into(in)))
    throw compilation_error(errc::kSyntax, "A pipe's COPY must load a table.", first.location);
  PipeDefinition pipe{{in.text_from(first), first.location}};
  if (enclosed) in.expect(")");
  return pipe;
}

CopyFiles copy_files(Cursor& in) {
  in.expect("INTO");
  CopyFiles copy{stage_location(in)};
  in.expect("FROM");
  if (in.accept("(")) {
    copy.source = query(in);
    in.expect(")");
  } else {
    copy.source = stage_location(in);
  }
  file_options(in, copy.options);
  return copy;
}

std::optional<FileCommand> file_command(Cursor& in) {
  using Verb = FileCommand::Verb;
  FileCommand command;
  if (in.accept("PUT")) {
    command = {.verb = Verb::Put, .local = local_path(in), .stage = stage_location(in)};
  } else if (in.accept("GET")) {
    command = {.verb = Verb::Get, .stage = stage_location(in)};
    command.local = local_path(in);
  } else if (in.accept_any("LIST LS")) {
    command = {.verb = Verb::List, .stage = stage_location(in)};
  } else if (in.accept_any("REMOVE RM")) {
    command = {.verb = Verb::Remove, .stage = stage_location(in)};
  } else {
    return std::nullopt;
  }
  file_options(in, command.options);
  return command;
}

}  // namespace grammar
}  // namespace firn::sql
