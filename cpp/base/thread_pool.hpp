// A cancellable thread pool whose lifetime is one call into the core.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include "base/memory.hpp"
#include "base/views.hpp"

namespace minent {

// The calling thread is worker 0. Between tasks, it calls `poll` about 20 times per second. An exception from
// `poll` or from any task cancels the remaining tasks and is rethrown to the caller.
class ThreadPool {
 public:
  using Poll = std::function<void()>;
  using Task = std::function<void(Index task, int worker)>;

  explicit ThreadPool(int size, Poll poll = {});
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // Runs tasks [0, task_count). Worker w starts with task w, and each later task goes to the next idle
  // worker. Threads are created on demand.
  void run_tasks(Index task_count, const Task& task);

  // Calls body(begin, end, worker) for consecutive ranges of `grain_size` items in [0, item_count).
  template <class Body>
  void run_ranges(Index item_count, Index grain_size, const Body& body) {
    run_tasks(divide_rounding_up(item_count, grain_size), [&](Index task, int worker) {
      body(task * grain_size, std::min(item_count, (task + 1) * grain_size), worker);
    });
  }

  // Throws if the call has been cancelled. Long tasks and serial stages must call it periodically.
  void throw_if_cancelled(int worker = 0);

 private:
  struct Cancelled : std::exception {};

  void run_worker_loop(int worker, Index seen_generation);
  void process_tasks(int worker);
  void record_exception(std::exception_ptr error);
  template <class Predicate>
  void wait_until(const Predicate& is_ready, int worker);
  void notify_workers();

  int size_;
  Poll poll_;
  std::chrono::steady_clock::time_point next_poll_time_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::exception_ptr exception_;
  const Task* task_ = nullptr;  // null tells the threads to exit
  Index task_count_ = 0;
  std::atomic<bool> failed_{false};
  std::atomic<Index> generation_{0};
  std::atomic<int> active_worker_count_{0};
  alignas(kCacheLine) std::atomic<Index> next_task_{0};
};

// Returns the sum of sum_range(begin, end, worker) over all ranges. The summation order, and so the rounding,
// is independent of the thread count.
template <class SumRange>
double sum_in_order(ThreadPool& pool, Index item_count, Index grain_size, const SumRange& sum_range) {
  std::vector<double> partial_sums(divide_rounding_up(item_count, grain_size));
  pool.run_ranges(item_count, grain_size, [&](Index begin, Index end, int worker) {
    partial_sums[begin / grain_size] = sum_range(begin, end, worker);
  });
  return std::accumulate(partial_sums.begin(), partial_sums.end(), 0.0);
}

}  // namespace minent
