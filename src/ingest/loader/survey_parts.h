#pragma once

#include <fstream>

#include "files/records.h"
#include "files/text_file.h"
#include "ingest/loader/survey.h"

// What the surveys of each format share.
namespace firn::ingest::loader {

Survey survey_csv(const SurveyRequest& request);
Survey survey_workbook(const SurveyRequest& request);
Survey survey_json(const SurveyRequest& request);

/// Writes the rows in a form that the engine can read, if the request asks for a copy. Otherwise it discards them.
class PlainCopy {
 public:
  explicit PlainCopy(const SurveyRequest& request);
  [[nodiscard]] bool is_wanted() const { return file_.is_open(); }
  void write(std::string_view bytes);
  /// Sets the file that the source reads, and whether it is gzipped.
  void finish(plan::FileSource& source);

 private:
  const SurveyRequest& request_;
  std::ofstream file_;
};

/// Reports progress at intervals, and throws if the user has cancelled.
void keep_watch(const Watch& watch, const files::RecordReader& reader, const files::Record& record);

}  // namespace firn::ingest::loader
