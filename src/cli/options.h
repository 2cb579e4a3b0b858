// The options that all commands share, and the entry points of the basic commands.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "link/request.h"
#include "session/session.h"

namespace firn::cli {

using ingest::loader::FileHints;
using ingest::loader::InputFile;
using ingest::loader::LoadRequest;
using ingest::loader::Quotes;
using link::Answer;
using link::BackUp;
using link::CompleteWord;
using link::Console;
using link::Format;
using link::Request;
using link::RunStatement;
using link::SessionOptions;
using link::SessionSnapshot;
using link::Status;
using link::TailTable;
using link::VerifyTables;
using link::Worker;

/// The options that every command takes.
struct Options {
  session::InstanceOptions instance;
  execution::SessionContext context;
  Format format = Format::Table;
  bool keep_going = false;
  /// A server to use in place of a data directory, and the user to log in as. Both may be empty.
  std::string url, user;
  /// The encoding of the scripts and data files that the command reads. It is empty for UTF-8.
  std::string encoding;
};

/// The argument of one -c or -f.
struct Script {
  std::string text_or_path;
  bool is_file = false;
};

// The commands. Each reports its statements' failures itself, and throws if it cannot start.
Status run_sql(const Options& options, const std::vector<Script>& scripts);
Status run_load(const Options& options, const LoadRequest& request);
Status run_verify(const Options& options, const std::vector<std::string>& tables);
Status run_tail(const Options& options, const TailTable& request);
Status run_backup(const Options& options, const std::filesystem::path& folder);
Status run_move(const Options& options);

/// Returns the options for a command that only reads, and so starts no scheduler. Throws if the data directory is
/// missing, so that a mistyped path does not pass as one in which nothing is wrong.
Options for_looking(Options options);

}  // namespace firn::cli
