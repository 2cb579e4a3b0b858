#pragma once

#include <fstream>

#include "cli/files/survey.h"
#include "files/records.h"
#include "files/text_file.h"

// What the surveys of each format share.
namespace firn::cli {

Survey survey_csv(const SurveyRequest& request);
Survey survey_workbook(const SurveyRequest& request);
Survey survey_json(const SurveyRequest& request);

/// The plain copy, if the request asks for one. Otherwise it takes text and drops it.
class PlainCopy {
 public:
  explicit PlainCopy(const SurveyRequest& request);
  [[nodiscard]] bool is_wanted() const { return file_.is_open(); }
  void write(std::string_view bytes);
  /// Says which file the source reads, and whether through gzip.
  void finish(plan::FileSource& source);

 private:
  const SurveyRequest& request_;
  std::ofstream file_;
};

/// Now and then, reports progress and throws if the user has cancelled.
void keep_watch(const Watch& watch, const files::RecordReader& reader, const files::Record& record);

}  // namespace firn::cli
