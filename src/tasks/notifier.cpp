#include "tasks/notifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/time_limit.h"
#include "base/uuid.h"
#include "storage/json.h"
#include "storage/records.h"
#include "storage/statement.h"
#include "tasks/history.h"

namespace firn::tasks {
namespace {

using Delivery = Notification::Status;

constexpr const char* kNotificationKind = "notification";
constexpr std::size_t kMostWaiting = 1000;
constexpr std::size_t kMostAttemptsKept = 10000;
constexpr std::chrono::days kAttemptsKeptFor{14};
/// The pauses between these double from a second, and come to a little over an hour.
constexpr int kMostAttempts = 13;
constexpr std::chrono::seconds kLongestSilence{10};
constexpr int kLongestAttemptSeconds = 30;
constexpr std::chrono::seconds kLongestFarewell{3};

engine::Record attempt_record(const Notification& attempt) {
  return {kNotificationKind, fmt::format("{}/{}", attempt.id, attempt.attempt), stored_text(attempt)};
}

const catalog::Integration& integration_named(const catalog::Catalog& catalog, const std::string& name) {
  if (const auto* integration = catalog.find<catalog::Integration>({}, name)) return *integration;
  throw Error(errc::kNoSuchObject, fmt::format("Integration '{}' does not exist.", name));
}

void require_deliverable(const catalog::Integration& integration) {
  if (!integration.notifies())
    throw Error(errc::kWrongKind, fmt::format("Integration '{}' is not a notification integration.", integration.name));
  if (!integration.is_webhook()) {
    throw Error(errc::kUnsupported,
                fmt::format("Unsupported feature 'Sending to an integration of TYPE = {}'. Firn delivers only to "
                            "webhooks, which '{}' is not.",
                            integration.notification_type, integration.name));
  }
  if (!integration.enabled)
    throw Error(errc::kInvalidState, fmt::format("Integration '{}' is disabled.", integration.name));
}

/// The reply's body is left out of the error, since a server may repeat the secret in it.
void note_reply(Notification& attempt, int status) {
  attempt.status = status / 100 == 2 ? Delivery::Success : Delivery::Failure;
  if (attempt.status == Delivery::Success) return;
  if (status >= 500 || status == 408 || status == 429) attempt.status = Delivery::RetriableFailure;
  attempt.error = fmt::format("The webhook answered with status {}.{}", status,
                              status / 100 == 3 ? " Firn follows no redirect." : "");
}

}  // namespace

const catalog::Secret* secret_of(const catalog::Catalog& catalog, const catalog::Access& access,
                                 const catalog::Webhook& webhook) {
  if (webhook.secret_name.empty()) return nullptr;
  const auto* secret = catalog.find<catalog::Secret>(webhook.secret_schema, webhook.secret_name);
  if (secret == nullptr) throw Error(errc::kNoSuchObject, "The secret that WEBHOOK_SECRET names does not exist.");
  access.require_indirectly(*secret, access.allows(*secret, "READ") ? "READ" : catalog::kUsage);
  return secret;
}

Notifier::Notifier(storage::Store& store, JobBoard& jobs) : store_(store), jobs_(jobs) {
  std::vector<Notification> stored = storage::load_all<Notification>(store.engine(), kNotificationKind);
  std::ranges::stable_sort(stored, {}, &Notification::created);
  for (Notification& each : stored) {
    if (each.status == Delivery::Queued) {
      queues_[each.integration].waiting.push_back({each, {}});
    } else {
      past_.push_back(std::move(each));
    }
  }
}

void Notifier::check(const catalog::Access& sender, const catalog::Integration& integration) {
  sender.require(integration, catalog::kUsage);
  require_deliverable(integration);
  const std::scoped_lock lock(mutex_);
  if (queues_[integration.name].waiting.size() < kMostWaiting) return;
  throw Error(errc::kResource, fmt::format("Integration '{}' has {} notifications waiting, which is its limit.",
                                           integration.name, kMostWaiting));
}

void Notifier::add_to_queue(Notification notification) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queues_[notification.integration];
  queue.waiting.push_back({std::move(notification), Stopwatch::now()});
  start(queue);
  changed_.notify_all();
}

void Notifier::enqueue(Notification notification) {
  if (notification.id.empty()) notification.id = random_uuid();
  notification.created = store_.now();
  store_.add_to_backlog({attempt_record(notification)});
  add_to_queue(std::move(notification));
  store_.store_backlog();
}

bool Notifier::admit(const std::string& role, Notification& notification) {
  notification.created = store_.now();
  try {
    const catalog::CatalogRef catalog = store_.catalog();
    check({*catalog, {role}}, integration_named(*catalog, notification.integration));
    return true;
  } catch (const Error& error) {
    notification.status = Delivery::Failure;
    notification.error = error.what();
    notification.processed = notification.created;
    return false;
  }
}

void Notifier::note_refusal(Notification notification) {
  report(notification);
  const std::scoped_lock lock(mutex_);
  remember(std::move(notification));
}

void Notifier::send_for(const std::string& role, Notification notification) {
  if (!admit(role, notification)) return note_refusal(std::move(notification));
  try {
    enqueue(std::move(notification));
  } catch (const std::exception&) {
    return;  // The notification is queued in memory, and the next commit stores it.
  }
}

void Notifier::send_for(const std::string& role, Notification notification, storage::Statement& statement) {
  if (!admit(role, notification)) return statement.after_commit([this, notification] { note_refusal(notification); });
  statement.note(attempt_record(notification));
  statement.after_commit([this, notification] {
    try {
      add_to_queue(notification);
    } catch (const std::exception&) {
      return;  // No thread could be started. The notification is stored, and goes out with the next one.
    }
  });
}

void Notifier::start(Queue& queue) {
  if (is_stopped_ || queue.thread.joinable() || queue.waiting.empty()) return;
  queue.thread = std::jthread([this, &queue](const std::stop_token& stop) { deliver_all(queue, stop); });
}

void Notifier::resume() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, queue] : queues_) start(queue);
}

void Notifier::stop() {
  std::vector<std::jthread> threads;
  // Declared after the threads, so that it is released before they are joined.
  std::unique_lock lock(mutex_);
  const auto has_news = [](const auto& entry) {
    const auto is_new = [](const Waiting& each) { return each.notification.attempt == 1; };
    return entry.second.thread.joinable() && std::ranges::any_of(entry.second.waiting, is_new);
  };
  changed_.wait_for(lock, kLongestFarewell, [&] { return std::ranges::none_of(queues_, has_news); });
  is_stopped_ = true;
  for (auto& [name, queue] : queues_) {
    queue.thread.request_stop();
    threads.push_back(std::move(queue.thread));
  }
}

void Notifier::remember(Notification attempt) {
  attempt.message = {};
  store_.add_to_backlog({attempt_record(attempt)});
  past_.push_back(std::move(attempt));
}

void Notifier::deliver_all(Queue& queue, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queue.waiting.empty(); }) && !stop.stop_requested()) {
    const auto next = std::ranges::min_element(queue.waiting, {}, &Waiting::due);
    if (next->due > Stopwatch::now()) {
      changed_.wait_until(lock, stop, next->due,
                          [&, count = queue.waiting.size()] { return queue.waiting.size() != count; });
      continue;
    }
    Notification attempt = next->notification;
    lock.unlock();
    deliver(attempt, stop);
    if (attempt.status == Delivery::Queued) return;
    report(attempt);
    lock.lock();
    if (attempt.status == Delivery::RetriableFailure) {
      next->due = Stopwatch::now() + std::chrono::seconds(1U << static_cast<unsigned>(attempt.attempt - 1));
      ++next->notification.attempt;
      store_.add_to_backlog({attempt_record(next->notification)});
    } else {
      queue.waiting.erase(next);
    }
    remember(std::move(attempt));
    changed_.notify_all();
    lock.unlock();
    try_to_store();
    lock.lock();
  }
}

void Notifier::deliver(Notification& notification, const std::stop_token& stop) {
  notification.status = Delivery::Failure;
  try {
    const catalog::CatalogRef catalog = store_.catalog();
    const catalog::Integration& integration = integration_named(*catalog, notification.integration);
    require_deliverable(integration);
    const catalog::Secret* secret = secret_of(*catalog, {*catalog, {integration.owner}}, integration.webhook);
    const bool has_value = secret != nullptr && !secret->ciphertext.empty();
    const WebhookRequest request = webhook_request(
        integration.webhook, has_value ? store_.secret_key().decrypt(secret->ciphertext) : "", notification.message);
    notification.status = Delivery::RetriableFailure;
    net::HttpClient client(request.headers, kLongestSilence);
    note_reply(notification, with_time_limit(kLongestAttemptSeconds, {stop}, [&](const Watch& watch) {
                 return client.send("POST", request.url, request.body, watch.stop).status;
               }));
  } catch (const std::exception& fault) {
    if (stop.stop_requested()) notification.status = Delivery::Queued;
    const Error error = error_of(fault);
    notification.error = error.code() == errc::kTimedOut
                             ? fmt::format("The webhook took over {} seconds to answer.", kLongestAttemptSeconds)
                             : error.what();
  }
  if (notification.status == Delivery::RetriableFailure && notification.attempt >= kMostAttempts)
    notification.status = Delivery::Failure;
  notification.processed = store_.now();
}

void Notifier::report(const Notification& attempt) {
  const catalog::CatalogRef catalog = store_.catalog();
  const auto* integration = catalog->find<catalog::Integration>({}, attempt.integration);
  const ObjectId id = integration != nullptr ? integration->id : ObjectId{};
  const std::string subject = "Notifying " + catalog::display_name(attempt.integration);
  if (attempt.status == Delivery::Success) return jobs_.note_success(id, subject);
  jobs_.note_failure(id, subject, attempt.error, attempt.status == Delivery::Failure, attempt.processed.value());
}

void Notifier::try_to_store() {
  try {
    store_.store_backlog();
  } catch (const std::exception&) {
    return;  // The records stay in the backlog, and the next commit stores them.
  }
}

std::vector<Notification> Notifier::history() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Notification> all(past_.begin(), past_.end());
  for (const auto& [name, queue] : queues_) {
    for (const Waiting& each : queue.waiting) all.push_back(each.notification);
  }
  return all;
}

void Notifier::expire() {
  const std::scoped_lock lock(mutex_);
  while (past_.size() > kMostAttemptsKept ||
         (!past_.empty() && past_.front().created < store_.now() - kAttemptsKeptFor)) {
    store_.add_to_backlog({storage::removal(attempt_record(past_.front()))});
    past_.pop_front();
  }
}

}  // namespace firn::tasks
