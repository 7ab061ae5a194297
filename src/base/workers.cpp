#include "base/workers.hpp"

#include <algorithm>
#include <exception>
#include <future>
#include <utility>
#include <vector>

namespace rpf {
namespace {

constexpr std::chrono::milliseconds kPollInterval{50};

struct Cancelled {};

}  // namespace

Workers::Workers(std::size_t n_threads, Poll poll)
    : n_threads_(n_threads), poll_(std::move(poll)) {}

std::size_t Workers::size(std::size_t n) const {
  return std::max<std::size_t>(1, std::min(n, n_threads_));
}

void Workers::check() {
  if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled{};
  if (std::this_thread::get_id() != host_ || Clock::now() - polled_ < kPollInterval) return;
  poll_(static_cast<double>(done_) / static_cast<double>(n_tasks_));
  polled_ = Clock::now();
}

void Workers::run(std::size_t n, const Task& task) {
  n_tasks_ = std::max<std::size_t>(n, 1);
  done_ = 0;
  std::atomic<std::size_t> next = 0;
  std::exception_ptr error;
  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      if (!cancelled_.exchange(true)) error = std::current_exception();
    }
  };
  const auto serve = [&](std::size_t worker) {
    guarded([&] {
      for (std::size_t index = next++; index < n; index = next++, ++done_) {
        check();
        task(index, worker);
      }
    });
  };

  std::vector<std::future<void>> others;
  guarded([&] {
    for (std::size_t worker = 1; worker < size(n); ++worker) {
      others.push_back(std::async(std::launch::async, serve, worker));
    }
  });
  serve(0);
  for (auto& other : others) {
    while (other.wait_for(kPollInterval) != std::future_status::ready) guarded([&] { check(); });
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace rpf
