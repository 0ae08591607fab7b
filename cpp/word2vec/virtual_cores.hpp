// A deterministic scheduler, with which tests reproduce N cores on any machine.
//
// Oversubscribed threads understate staleness, because a time slice covers most of a job. Here all N workers
// are always in the middle of a job, as on N real cores. Steps are atomic, so it does not reproduce the
// updates that Hogwild loses to simultaneous writes.
#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "base/views.hpp"

namespace minent::word2vec {

// Runs jobs 0..job_count-1 on the calling thread, always advancing the core with the lowest virtual time.
// get_runner(core) returns that core's runner, whose train_batch() returns the virtual time that it took.
template <class GetRunner>
void run_on_virtual_cores(int core_count, Index job_count, const GetRunner& get_runner) {
  using TimedCore = std::pair<Index, int>;
  std::priority_queue<TimedCore, std::vector<TimedCore>, std::greater<>> queue;
  Index next_job = 0;
  for (int core = 0; core < std::min<Index>(core_count, job_count); ++core) {
    get_runner(core).begin_job(next_job++);
    queue.emplace(0, core);
  }
  while (!queue.empty()) {
    const auto [time, core] = queue.top();
    queue.pop();
    auto& runner = get_runner(core);
    if (!runner.has_next_batch()) {
      runner.end_job();
      if (next_job == job_count) continue;
      runner.begin_job(next_job++);
    }
    queue.emplace(time + runner.train_batch(), core);
  }
}

}  // namespace minent::word2vec
