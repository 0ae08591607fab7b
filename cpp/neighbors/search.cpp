#include "neighbors/search.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "neighbors/index_scan.hpp"
#include "neighbors/ordering.hpp"

namespace minent::neighbors {

void write_neighbors(const TopKHeaps& heaps, const QuantizedPoints& queries, const Points& points,
                     const NeighborResult& out, ThreadPool& pool) {
  pool.run_ranges(queries.size(), 4096 / out.indices.column_count + 1, [&](Index begin, Index end, int) {
    for (Index heap_index = begin; heap_index < end; ++heap_index) {
      const auto entries = heaps[heap_index];
      std::sort(entries.begin(), entries.end());
      for (Index i = 0; i < entries.size; ++i) {
        out.indices[queries.get_row(heap_index)][i] = static_cast<std::int32_t>(heaps.get_row(entries[i]));
        out.distances[queries.get_row(heap_index)][i] =
            points.convert_to_metric(heaps.get_squared_distance(entries[i]));
      }
    }
  });
}

std::vector<Row> make_row_range(Index count) {
  std::vector<Row> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

NeighborIndex::NeighborIndex(Points points, std::vector<Row> rows, bool spatial_order, ThreadPool& pool)
    : points_(std::move(points)),
      quantizer_(points_, rows),
      quantized_(
          points_,
          spatial_order ? compute_spatial_order(points_, std::move(rows), quantizer_, pool) : std::move(rows),
          quantizer_, pool) {}

void NeighborIndex::find_neighbors(const kernels::KernelTable& kernels, const Points& queries, Index begin,
                                   Index end, const NeighborResult& out, ThreadPool& pool) const {
  const QuantizedPoints quantized_queries(queries, make_row_range(queries.size()), quantizer_, pool);
  write_neighbors(
      collect_top_k(kernels, queries, quantized_queries, out.indices.column_count, begin, end, pool),
      quantized_queries, points_, out, pool);
}

TopKHeaps NeighborIndex::collect_top_k(const kernels::KernelTable& kernels, const Points& queries,
                                       const QuantizedPoints& quantized_queries, Index k, Index begin,
                                       Index end, ThreadPool& pool) const {
  const CandidateFilter filter(kernels, quantized_queries.size(), pool);
  const std::vector<std::int32_t> no_limits(kBlockSize, INT32_MIN);

  const auto find_candidates = [&](const kernels::QuantizedBlock& query_block, Index block, int worker) {
    return filter(query_block, quantized_.get_block(block, no_limits.data()), quantized_.get_pair_count(),
                  worker);
  };
  const auto get_row = [&](Index position) { return quantized_.get_row(position); };
  return IndexScan{kernels, points_, quantizer_, queries, quantized_queries}(k, begin, end, find_candidates,
                                                                             get_row, pool);
}

}  // namespace minent::neighbors
