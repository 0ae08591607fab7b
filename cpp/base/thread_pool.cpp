#include "base/thread_pool.hpp"

#include <cstdlib>
#include <system_error>
#include <utility>

namespace minent {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kPollInterval{50};
// Waking a blocked thread takes longer than many parallel loops, so a worker spins for this long first.
constexpr std::chrono::microseconds kSpinTime{500};

// glibc allocates a thread's exception state at its first throw and aborts if that allocation fails, which is
// likely when the exception is bad_alloc. This function allocates the state in advance. It returns false if
// memory is already exhausted.
bool allocate_exception_state() {
  void* volatile probe = std::malloc(1 << 16);
  if (probe == nullptr) return false;
  std::free(probe);
  [[maybe_unused]] const volatile int exception_count = std::uncaught_exceptions();
  return true;
}

}  // namespace

ThreadPool::ThreadPool(int size, Poll poll)
    : size_(std::max(size, 1)), poll_(std::move(poll)), next_poll_time_(Clock::now() + kPollInterval) {
  allocate_exception_state();
}

ThreadPool::~ThreadPool() {
  task_ = nullptr;
  ++generation_;
  notify_workers();
  for (auto& thread : threads_) thread.join();
}

void ThreadPool::run_tasks(Index task_count, const Task& task) {
  while (static_cast<Index>(threads_.size()) + 1 < std::min<Index>(size_, task_count)) {
    try {
      threads_.emplace_back(&ThreadPool::run_worker_loop, this, static_cast<int>(threads_.size()) + 1,
                            generation_.load());
    } catch (const std::system_error&) {
      break;  // Thread or memory limit reached: the existing threads process all tasks.
    }
  }
  task_ = &task;
  task_count_ = task_count;
  next_task_ = static_cast<Index>(threads_.size()) + 1;
  if (task_count > 1) {
    active_worker_count_ = static_cast<int>(threads_.size());
    ++generation_;
    notify_workers();
  }
  process_tasks(0);
  wait_until([&] { return active_worker_count_ == 0; }, 0);
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(exception_, nullptr));
}

void ThreadPool::throw_if_cancelled(int worker) {
  if (failed_.load(std::memory_order_relaxed)) throw Cancelled{};
  if (worker == 0 && poll_ && Clock::now() >= next_poll_time_) {
    poll_();
    next_poll_time_ = Clock::now() + kPollInterval;
  }
}

void ThreadPool::run_worker_loop(int worker, Index seen_generation) {
  const bool can_throw = allocate_exception_state();
  for (;; ++seen_generation) {
    wait_until([&] { return generation_ != seen_generation; }, worker);
    if (task_ == nullptr) return;
    if (can_throw) {
      process_tasks(worker);
    } else {
      record_exception(std::make_exception_ptr(std::bad_alloc()));
    }
    if (--active_worker_count_ == 0) notify_workers();
  }
}

void ThreadPool::process_tasks(int worker) {
  try {
    for (Index task = worker; task < task_count_; task = next_task_++) {
      throw_if_cancelled(worker);
      (*task_)(task, worker);
    }
  } catch (...) {
    record_exception(std::current_exception());
  }
}

// Stores only the first exception. `Cancelled` is never the first, because it is thrown only after a failure.
void ThreadPool::record_exception(std::exception_ptr error) {
  if (!failed_.exchange(true)) exception_ = std::move(error);
}

template <class Predicate>
void ThreadPool::wait_until(const Predicate& is_ready, int worker) {
  const auto spin_deadline = Clock::now() + kSpinTime;
  while (!is_ready()) {
    if (Clock::now() < spin_deadline) {
      std::this_thread::yield();
      continue;
    }
    {
      std::unique_lock lock(mutex_);
      if (state_changed_.wait_for(lock, kPollInterval, is_ready)) return;
    }
    try {
      if (worker == 0) throw_if_cancelled(worker);
    } catch (...) {
      record_exception(std::current_exception());
    }
  }
}

void ThreadPool::notify_workers() {
  const std::scoped_lock lock(mutex_);
  state_changed_.notify_all();
}

}  // namespace minent
