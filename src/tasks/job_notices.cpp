#include "tasks/job_notices.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>
#include <utility>

#include "base/strings.h"
#include "base/uuid.h"
#include "types/json.h"

namespace firn::tasks {
namespace {

std::int64_t epoch_millis(Instant time) {
  return std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

std::string iso_json(std::optional<Instant> time) {
  if (!time) return std::string(json::kNull);
  const std::int64_t millis = epoch_millis(*time);
  return fmt::format(R"("{:%FT%T}.{:03}Z")", fmt::gmtime(static_cast<std::time_t>(millis / 1000)), millis % 1000);
}

/// A message may quote bytes that are not UTF-8.
std::string any_text_json(std::string_view text) { return json::string(utf8::encode(utf8::decode(text))); }

Notification notice(const std::string& integration, const char* type, Instant now, json::Members members,
                    json::Members detail) {
  const std::string id = random_uuid();
  members.insert(members.end(), {{"version", json::string("1.0")},
                                 {"messageId", json::string(id)},
                                 {"messageType", json::string(type)},
                                 {"timestamp", iso_json(now)},
                                 {"accountName", json::string("FIRN")},
                                 {"messages", json::array({json::object(std::move(detail))})}});
  return {.integration = integration, .message = {"application/json", json::object(std::move(members))}, .id = id};
}

json::Members run_detail(const TaskRun& run) {
  return {{"runId", iso_json(run.graph_time)},
          {"scheduledTime", iso_json(run.scheduled)},
          {"queryStartTime", iso_json(run.start)},
          {"queryId", json::string(run.query_id)},
          {"attemptNumber", json::number(run.attempt)}};
}

void send_for_task(Notifier& notifier, const catalog::Task& root, const TaskRun& run, Notification notification) {
  notification.source = "TASK";
  notification.source_info = json::object({{"name", json::string(run.name.qualified)},
                                           {"graph_run_group_id", json::string(graph_run_id(run))},
                                           {"attempt_number", json::number(run.attempt)}});
  notifier.send_for(root.owner, std::move(notification));
}

}  // namespace

std::string task_id(ObjectId task) { return fmt::format("00000000-0000-0000-0000-{:012x}", raw(task)); }

std::string graph_run_id(const TaskRun& run) {
  return fmt::format("{:08x}-0000-0000-0000-{:012x}", raw(run.root), epoch_millis(run.graph_time));
}

void notify_task_failure(Notifier& notifier, const catalog::Catalog& catalog, const catalog::Task& root,
                         const TaskRun& run) {
  if (root.error_integration.empty()) return;
  // The root's owner chose the integration, and so is told only what it could read in the history.
  const bool is_told = catalog::Access(catalog, {root.owner}).may_act_for(catalog.get<catalog::Task>(run.task)->owner);
  json::Members detail = run_detail(run);
  detail.insert(detail.end(), {{"completedTime", iso_json(run.end)},
                               {"errorCode", json::string(ErrorCode{run.error_number}.text())},
                               {"errorMessage",
                                any_text_json(is_told ? run.message : public_message(run.error_number, run.message))}});
  send_for_task(notifier, root, run,
                notice(root.error_integration, "USER_TASK_FAILED", run.end.value_or(run.scheduled),
                       {{"taskName", json::string(run.name.qualified)},
                        {"taskId", json::string(task_id(run.task))},
                        {"rootTaskName", json::string(catalog.qualified_name(root))},
                        {"rootTaskId", json::string(task_id(root.id))}},
                       std::move(detail)));
}

void notify_graph_success(Notifier& notifier, const catalog::Task& root, const TaskRun& run, Instant now) {
  if (root.success_integration.empty()) return;
  json::Members detail = run_detail(run);
  detail.emplace_back("graphCompletionTime", iso_json(now));
  send_for_task(
      notifier, root, run,
      notice(root.success_integration, "GRAPH_SUCCEEDED", now,
             {{"rootTaskName", json::string(run.name.qualified)}, {"rootTaskId", json::string(task_id(root.id))}},
             std::move(detail)));
}

Notification pipe_failure_notice(const catalog::Catalog& catalog, const catalog::Pipe& pipe, const PipeFailure& failure,
                                 Instant now) {
  const std::string name = json::string(catalog.qualified_name(pipe));
  Notification notification =
      notice(pipe.error_integration, "INGEST_FAILED_FILE", now,
             {{"pipeName", name},
              {"tableName", json::string(failure.table)},
              {"stageLocation", any_text_json(failure.stage_location)}},
             {{"fileName", any_text_json(failure.file)}, {"firstError", any_text_json(failure.error)}});
  notification.source = "SNOWPIPE";
  notification.source_info = json::object({{"pipe_name", name}});
  return notification;
}

}  // namespace firn::tasks
