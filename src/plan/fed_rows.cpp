#include "plan/fed_rows.h"

#include "plan/build.h"

namespace firn::plan {

PlanRef fed_rows(Feed feed) {
  Columns columns;
  for (const Type& type : feed.types) columns.push_back(Column::fresh(type));
  return make(FileScan{{.format = FileSource::Format::Fed, .feed = std::make_shared<Feed>(std::move(feed))}}, columns);
}

ColumnBatch empty_batch(const std::vector<Type>& types) {
  ColumnBatch batch;
  for (const Type& type : types) batch.columns.push_back(ColumnVector::filled({}, type, 0));
  return batch;
}

PlanRef batch_rows(const std::shared_ptr<const ColumnBatch>& batch, const std::vector<Type>& types) {
  const auto open = [batch, types]() -> Feed::Next {
    return [batch, types, next = std::size_t{0}](Row& row) mutable {
      if (next == batch->rows()) return false;
      for (std::size_t i = 0; i < types.size(); ++i) row[i] = batch->columns[i].value(next, types[i]);
      ++next;
      return true;
    };
  };
  return fed_rows({types, open, batch});
}

std::shared_ptr<const ColumnBatch> batch_of(const Plan& plan) {
  const auto* scan = plan.as<FileScan>();
  return scan != nullptr && scan->source.feed ? scan->source.feed->batch : nullptr;
}

}  // namespace firn::plan
