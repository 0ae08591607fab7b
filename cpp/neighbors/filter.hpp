// Runs the candidate filter kernel on a pair of blocks.
#pragma once

#include <algorithm>

#include "base/memory.hpp"
#include "base/thread_pool.hpp"
#include "neighbors/quantizer.hpp"

namespace minent::neighbors {

constexpr Index kBlockSize = QuantizedPoints::kBlockSize;

// Owns one buffer per worker, large enough for the candidates of one block pair.
class CandidateFilter {
 public:
  CandidateFilter(const kernels::KernelTable& kernels, Index rows, const ThreadPool& pool)
      : kernels_(kernels),
        capacity_(round_to_multiple(std::min(rows, kBlockSize), 4) * kBlockSize),
        candidates_(capacity_ * pool.size()) {}

  Span<const kernels::Candidate> operator()(const kernels::QuantizedBlock& rows,
                                            const kernels::QuantizedBlock& columns, int pair_count,
                                            int worker) const {
    kernels::Candidate* const candidates = &candidates_[worker * capacity_];
    return {candidates, kernels_.find_candidates(rows, columns, pair_count, candidates)};
  }

 private:
  const kernels::KernelTable& kernels_;
  Index capacity_;
  LargeArray<kernels::Candidate> candidates_;
};

}  // namespace minent::neighbors
