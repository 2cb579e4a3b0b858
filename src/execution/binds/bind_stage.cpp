#include "execution/binds/bind_stage.h"

#include "base/uuid.h"
#include "base/words.h"

namespace firn::execution {

BindStage::BindStage(const std::filesystem::path& working_folder)
    : folder_(working_folder / ("binds-" + random_uuid())) {}

BindStage::~BindStage() {
  std::error_code removed_at_next_start;
  std::filesystem::remove_all(folder_, removed_at_next_start);
}

bool BindStage::is_named(const sql::Name& name) {
  return name.parts.size() == 1 && is_one_of(name.last(), "SYSTEM$BIND SYSTEMBIND SNOWPARK_TEMP_STAGE_BIND");
}

}  // namespace firn::execution
