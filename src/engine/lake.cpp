#include "engine/lake.h"

#include "plan/build.h"

namespace firn::engine {

plan::PlanRef scan_lake(plan::LakeRows rows) {
  plan::Columns columns;
  for (const plan::LakeColumn& column : rows.columns)
    columns.push_back(
        plan::Column::fresh(column.form == plan::LakeColumn::Form::Nested ? Type::varchar() : column.type));
  const plan::FileSource source{.format = plan::FileSource::Format::Lake,
                                .lake = std::make_shared<const plan::LakeRows>(std::move(rows))};
  return plan::make(plan::FileScan{source}, std::move(columns));
}

}  // namespace firn::engine
