// Scans the blocks of an index for a set of queries, and verifies the filter's candidates.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/thread_pool.hpp"
#include "neighbors/filter.hpp"
#include "neighbors/top_k.hpp"

namespace minent::neighbors {

struct IndexScan {
  // The number of multiply-adds that justifies an additional thread.
  static constexpr Index kMinShardWork = 1 << 23;
  static constexpr Index kWorkPerCancellationCheck = 1 << 20;

  const kernels::KernelTable& kernels;
  const Points& points;
  const Quantizer& quantizer;
  const Points& queries;
  const QuantizedPoints& quantized_queries;

  // Scans positions [begin, end) of the index. filter(query block, index block number, worker) returns the
  // candidates, and get_row(position) returns a position's row.
  template <class FindCandidates, class GetRow>
  TopKHeaps operator()(Index k, Index begin, Index end, const FindCandidates& filter, const GetRow& get_row,
                       ThreadPool& pool) const {
    // If there are too few queries to occupy all threads, each thread scans one shard of the index into
    // separate heaps, which are merged afterward.
    const Index operation_count = quantized_queries.size() * (end - begin) * queries.get_dimension();
    const Index shard_count = quantized_queries.get_block_count() >= 4 * Index{pool.size()}
                                  ? 1
                                  : std::clamp<Index>(operation_count / kMinShardWork, 1, pool.size());
    std::vector<TopKHeaps> heaps;
    heaps.reserve(shard_count);
    for (Index s = 0; s < shard_count; ++s)
      heaps.emplace_back(quantized_queries.size(), k, points.size(), quantizer);

    const Index first_block = begin / kBlockSize,
                block_count = divide_rounding_up(end, kBlockSize) - first_block;
    // A single query scans a block so quickly that reading the clock each time would be noticeable.
    const Index blocks_per_check = 1 + block_count * kWorkPerCancellationCheck / (operation_count + 1);
    pool.run_tasks(quantized_queries.get_block_count() * shard_count, [&](Index task, int worker) {
      const Index a = task / shard_count, shard = task % shard_count;
      TopKHeaps& shard_heaps = heaps[shard];
      for (Index b = first_block + block_count * shard / shard_count;
           b < first_block + block_count * (shard + 1) / shard_count; ++b) {
        if (b % blocks_per_check == 0) pool.throw_if_cancelled(worker);
        for (const kernels::Candidate& candidate :
             filter(quantized_queries.get_block(a, shard_heaps.get_limits(a * kBlockSize)), b, worker)) {
          const Index i = a * kBlockSize + candidate.row, j = b * kBlockSize + candidate.column;
          if (j < begin || j >= end || candidate.half_squared_distance >= *shard_heaps.get_limits(i))
            continue;
          const Row row = get_row(j);
          const double distance =
              queries.compute_squared_distance(kernels, quantized_queries.get_row(i), points, row);
          shard_heaps.push_candidate(i, shard_heaps.make_entry(distance, row));
        }
      }
    });

    for (Index shard = 1; shard < shard_count; ++shard) {
      for (Index i = 0; i < quantized_queries.size(); ++i) {
        for (const TopKHeaps::Entry entry : heaps[shard][i]) heaps[0].push_candidate(i, entry);
      }
    }
    return std::move(heaps[0]);
  }
};

}  // namespace minent::neighbors
