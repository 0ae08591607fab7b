// An epoch of Hogwild AdaGrad over co-occurrence cells.
#pragma once

#include <cstdint>

#include "base/hogwild.hpp"
#include "base/random.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"

namespace minent::pmi {

// Returns the loss. Cells are shuffled in short runs that mostly share one word, so half of the row accesses
// hit the cache. A word has at most one cell with each other word, so contention is low and threads need no
// private row copies.
inline double fit_epoch(const kernels::KernelTable& kernels, Span<const kernels::Cell> cells,
                        const kernels::CellModel& model, std::uint64_t seed, ThreadPool& pool) {
  constexpr Index kCellsPerRun = 32;
  const Index run_count = divide_rounding_up(cells.size, kCellsPerRun);
  const Permutation order(run_count, Random(seed));
  return sum_in_order(pool, run_count, 256, [&](Index begin, Index end, int) {
    double loss = 0;
    for (Index run = begin; run < end; ++run) {
      const Index first = order[run] * kCellsPerRun, next = order[std::min(run + 1, end - 1)] * kCellsPerRun;
      for (Index position = next; position < std::min(next + kCellsPerRun, cells.size); position += 4)
        prefetch_address(&cells[position]);
      const auto count = static_cast<int>(std::min(kCellsPerRun, cells.size - first));
      loss += Hogwild::access_shared_memory([&] { return kernels.fit_cells(&cells[first], count, model); });
    }
    return loss;
  });
}

}  // namespace minent::pmi
