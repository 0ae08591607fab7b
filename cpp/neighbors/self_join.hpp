// The k-nearest-neighbor self-join. Each block pair is computed once and updates the heaps of both blocks.
#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "neighbors/filter.hpp"
#include "neighbors/search.hpp"

namespace minent::neighbors {

class SelfJoin {
 public:
  using BlockPair = std::pair<Index, Index>;  // block indices, in ascending order

  // Seeds each point's heap from its seed range: its own block and the sibling block.
  SelfJoin(const kernels::KernelTable& kernels, Points points, Index k, ThreadPool& pool);

  // Pushes the points of each block to the other block's heaps. No pair may be joined twice. Pairs within one
  // seed range are skipped.
  void join_block_pairs(const std::vector<BlockPair>& block_pairs, ThreadPool& pool);
  void join_all_blocks(ThreadPool& pool);

  void write_result(const NeighborResult& out, ThreadPool& pool) const {
    write_neighbors(heaps_, index_.get_quantized_points(), index_.get_points(), out, pool);
  }

  const kernels::KernelTable& get_kernels() const { return kernels_; }
  const NeighborIndex& get_index() const { return index_; }
  const TopKHeaps& get_heaps() const { return heaps_; }  // by position in the index

 private:
  void seed_heaps(Index first);
  void join_block_pair(Index a, Index b, int worker);

  const kernels::KernelTable& kernels_;
  NeighborIndex index_;
  TopKHeaps heaps_;
  CandidateFilter filter_;
  std::vector<std::mutex> locks_;  // by block
};

}  // namespace minent::neighbors
