#pragma once

#include <condition_variable>
#include <functional>
#include <utility>

#include "link/link.h"

namespace firn::link {

/// The host's proxy for a guest's console. Each call becomes a message on the link.
class GuestConsole final : public Console {
 public:
  GuestConsole(Link& link, bool shows_progress, std::function<bool()> host_is_closing)
      : link_(link), shows_progress_(shows_progress), host_is_closing_(std::move(host_is_closing)) {}

  /// The host calls this before each request, on the thread that carries it out.
  void begin(std::stop_token stop) { stop_ = std::move(stop); }
  // The thread that receives messages calls these two.
  void deliver(Reply reply);
  void hang_up();

  void print(std::string_view text) override;
  void note(std::string_view text) override;
  Watch step(const std::string& label) override;
  [[nodiscard]] bool is_asked_to_pause() const override { return host_is_closing_(); }
  std::vector<std::string> find(const std::string& pattern) override;
  std::int64_t size(const std::string& path) override;
  std::unique_ptr<std::istream> open(const std::string& path) override;
  void save(const std::string& folder, const std::string& name, std::istream& content) override;

 private:
  void tell(const Message& message);
  /// Sends a question and waits for the guest's reply. Throws if the reply is a failure.
  Reply ask(const Message& question);

  Link& link_;
  bool shows_progress_;
  std::function<bool()> host_is_closing_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable replied_;
  std::optional<Reply> reply_;
  bool hung_up_ = false;
};

}  // namespace firn::link
