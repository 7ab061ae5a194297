// A parallel loop that its host can cancel.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

namespace rpf {

class Workers {
 public:
  // Called on the constructing thread a few times a second, with the share of the running loop
  // that is done. It cancels the loop by throwing.
  using Poll = std::function<void(double)>;
  using Task = std::function<void(std::size_t index, std::size_t worker)>;

  Workers(std::size_t n_threads, Poll poll);

  // How many workers a loop of `n` tasks has.
  std::size_t size(std::size_t n) const;

  // Runs tasks 0 .. n - 1, each worker taking the next when it is free, and rethrows the first
  // error. The calling thread is worker 0. No thread outlives the call, so forking stays safe.
  void run(std::size_t n, const Task& task);

  // For long tasks to call now and then: throws if the loop was cancelled.
  void check();

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t n_threads_;
  Poll poll_;
  std::thread::id host_ = std::this_thread::get_id();
  Clock::time_point polled_ = Clock::now();
  std::atomic<bool> cancelled_ = false;
  std::atomic<std::size_t> done_ = 0;
  std::size_t n_tasks_ = 1;
};

}  // namespace rpf
