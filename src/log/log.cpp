#include "log/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/bytes.h"

namespace firn::log {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSegmentSuffix = ".log";

/// Returns the position of a segment's first frame, or zero for any other file.
Position first_in(const fs::path& file) {
  constexpr int kBase = 10;
  return file.extension() == kSegmentSuffix ? std::strtoll(file.stem().c_str(), nullptr, kBase) : 0;
}

void encode_frame(const Frame& frame, std::string& out) {
  const std::string records = encode(frame.records);
  put_checked(out, [&](ByteWriter& writer) {
    writer.put(frame.position);
    writer.put(frame.store_commit);
    writer.put_text(records);
    writer.put_text(frame.payload);
  });
}

Frame decode_frame(std::string_view bytes) {
  ByteReader in(bytes);
  Frame frame;
  frame.position = in.get<Position>();
  frame.store_commit = in.get<std::int64_t>();
  frame.records = decode(in.get_text());
  frame.payload = in.get_text();
  return frame;
}

}  // namespace

Log::Log(const fs::path& directory)
    : folder_(directory.empty() ? directory : folder_in(directory)), marker_(directory), records_(folder_) {
  if (!is_kept()) return;
  const std::optional<Position> marked = marker_.read();
  accepts_loss_ = !marked;
  end_ = records_.opened_at().position;
  segment_ = end_ + 1;
  std::vector<Position> later = segments();
  std::erase_if(later, [&](Position first) { return first <= end_; });
  if (!later.empty() && later.front() != segment_) {
    throw damaged_file(records_.checkpoint_file(),
                       fmt::format("is missing or out of date, or else '{}' is", segment_file(segment_).string()));
  }
  bool is_whole = true;
  for (auto first = later.begin(); first != later.end() && is_whole; ++first) {
    is_whole = *first == end_ + 1 && read_segment(*first);
    // Only the last segment can have been torn by a crash.
    if (!is_whole && marked && segment_ != later.back()) throw marker_.lacks_commits(segment_file(segment_));
  }
  has_tail_ = !is_whole;
  if (marked > end_) throw marker_.lacks_commits(segment_file(segment_));
}

Log::~Log() {
  try {
    if (has_tail_ && file_) cut_tail();
  } catch (const std::exception&) {
    return;  // The disk still fails.
  }
}

fs::path Log::segment_file(Position first) const { return folder_ / fmt::format("{}{}", first, kSegmentSuffix); }

std::vector<Position> Log::segments() const {
  std::vector<Position> firsts;
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, problem)) {
    if (const Position first = first_in(entry.path()); first > 0) firsts.push_back(first);
  }
  if (problem && problem != std::errc::no_such_file_or_directory) throw disk_error(problem);
  std::ranges::sort(firsts);
  return firsts;
}

/// Returns whether the segment ends with a whole frame.
bool Log::read_segment(Position first) {
  const File file(segment_file(first), File::Mode::Read);
  const std::string whole = file.read_all();
  // A process that was killed may have left frames that were never synced, and they are about to be seen.
  if (!whole.empty()) file.sync();
  segment_ = first;
  segment_bytes_ = 0;
  for (std::string_view rest = whole; !rest.empty();) {
    const std::optional<std::string_view> bytes = take_checked(rest);
    if (!bytes) return false;
    Frame frame = decode_frame(*bytes);
    if (frame.position != end_ + 1) return false;
    end_ = frame.position;
    unreplayed_.emplace_back(std::move(frame), Place{first, segment_bytes_});
    segment_bytes_ = whole.size() - rest.size();
  }
  return true;
}

std::int64_t Log::store_commit_needed() const {
  const std::int64_t of_checkpoint = records_.opened_at().store_commit;
  const std::int64_t of_frames = unreplayed_.empty() ? 0 : unreplayed_.back().first.store_commit;
  // To accept the loss of the last commits is not to accept that of all.
  return std::max(of_checkpoint, accepts_loss_ ? std::min<std::int64_t>(of_frames, 1) : of_frames);
}

Error Log::lacks_frames() const {
  return damaged_file(segment_file(segment_),
                      "lacks commits whose rows are stored, so it is missing, truncated or damaged");
}

std::vector<Frame> Log::replay(std::int64_t store_commit) {
  std::vector<Frame> frames;
  for (auto& [frame, place] : std::exchange(unreplayed_, {})) {
    if (frame.store_commit > store_commit) {
      end_ = frame.position - 1;
      segment_ = place.segment;
      segment_bytes_ = place.offset;
      has_tail_ = true;
      break;
    }
    records_.add(std::move(frame.records));
    frames.push_back(std::move(frame));
  }
  return frames;
}

Position Log::append(Frame frame, Durability durability) {
  const std::size_t start = unsynced_.size();
  frame.position = end_ + 1;
  try {
    if (is_kept()) encode_frame(frame, unsynced_);
    if (is_kept() && durability == Durability::Synced) sync_through(unsynced_.size(), frame.position);
    if (is_kept() && durability == Durability::Written) {
      write(unsynced_.size());
      owed_bytes_ = unsynced_.size();
      owed_position_ = frame.position;
    }
  } catch (...) {
    unsynced_.resize(start);
    throw;
  }
  records_.add(std::move(frame.records));
  return ++end_;
}

void Log::sync() {
  records_.require_sound();
  if (!unsynced_.empty()) sync_through(unsynced_.size(), end_);
}

void Log::sync_written() {
  if (owes_sync()) sync_through(owed_bytes_, owed_position_);
}

void Log::open_segment() {
  if (file_) return;
  std::error_code problem;
  fs::create_directory(folder_, problem);
  for (const Position first : segments()) {
    if (first > segment_ && !problem) fs::remove(segment_file(first), problem);
  }
  if (problem) throw disk_error(problem);
  file_.emplace(segment_file(segment_), File::Mode::Write);
  try {
    sync_folder(folder_);
    if (segment_ == 1) sync_folder(folder_.parent_path());
  } catch (const Error&) {
    file_.reset();
    throw;
  }
}

// After a failed sync the system may have dropped any unsynced page, so those are then written again.
void Log::cut_tail() {
  const std::size_t kept = std::exchange(written_bytes_, 0);
  file_.value().truncate(segment_bytes_ + kept);
  file_.value().sync();
  written_bytes_ = kept;
  has_tail_ = false;
}

// A failed frame is taken back at once, in case the process is killed next. If that fails too, the next write does it.
void Log::take_back_tail() {
  has_tail_ = true;
  try {
    cut_tail();
  } catch (const Error&) {
    return;
  }
}

void Log::write(std::size_t bytes) {
  records_.require_sound();
  open_segment();
  const File& file = file_.value();
  if (file.is_removed()) throw damaged_file(file.path(), "is missing");
  if (has_tail_) cut_tail();
  try {
    const std::string_view frames = std::string_view(unsynced_).substr(0, bytes);
    file.write_at(segment_bytes_ + written_bytes_, frames.substr(written_bytes_));
  } catch (const Error&) {
    take_back_tail();
    throw;
  }
  written_bytes_ = bytes;
}

void Log::sync_through(std::size_t bytes, Position last) {
  write(bytes);
  written_bytes_ = 0;
  try {
    file_.value().sync();
  } catch (const Error&) {
    take_back_tail();
    throw;
  }
  segment_bytes_ += bytes;
  // The swap gives back the room of a large frame.
  unsynced_.substr(bytes).swap(unsynced_);
  owed_position_ = 0;
  marker_.write(last);
}

void Log::rotate() {
  if (is_kept()) {
    sync();
    open_segment();
    if (has_tail_) cut_tail();
    if (segment_ <= end_) {
      file_.reset();
      segment_ = end_ + 1;
      segment_bytes_ = 0;
      open_segment();
    }
  }
  records_.freeze();
}

void Log::write_checkpoint(Checkpoint checkpoint) {
  records_.write_checkpoint(checkpoint);
  if (!is_kept()) return;
  std::error_code removed_next_time;
  for (const Position first : segments()) {
    if (first <= checkpoint.position) fs::remove(segment_file(first), removed_next_time);
  }
}

void Log::copy_to(const fs::path& directory, Position end) const {
  fs::create_directory(folder_in(directory));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (first_in(entry.path()) <= end) fs::copy_file(entry, folder_in(directory) / entry.path().filename());
  }
  CommitMarker(directory).write(end);
}

}  // namespace firn::log
