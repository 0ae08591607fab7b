// Exact nearest-neighbor search by filtering and verification.
//
// An integer matrix product over blocks of quantized points selects the candidate pairs that could enter a
// top-k heap. Only those get an exact distance in double precision. The result depends only on the exact
// distances, so it is independent of the thread count and the processing order.
#pragma once

#include <vector>

#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"
#include "neighbors/points.hpp"
#include "neighbors/quantizer.hpp"
#include "neighbors/top_k.hpp"

namespace minent::neighbors {

// One row per query, sorted by distance, with ties broken by ascending index.
struct NeighborResult {
  Matrix<std::int32_t> indices;
  Matrix<double> distances;
};

// A searchable index over some or all rows of a matrix.
class NeighborIndex {
 public:
  // `spatial_order` reorders the rows so that each block is spatially compact.
  NeighborIndex(Points points, std::vector<Row> rows, bool spatial_order, ThreadPool& pool);

  const Points& get_points() const { return points_; }
  const Quantizer& get_quantizer() const { return quantizer_; }
  const QuantizedPoints& get_quantized_points() const { return quantized_; }

  // Searches positions [begin, end) of the indexed rows. The range must contain at least k rows.
  void find_neighbors(const kernels::KernelTable& kernels, const Points& queries, Index begin, Index end,
                      const NeighborResult& out, ThreadPool& pool) const;
  TopKHeaps collect_top_k(const kernels::KernelTable& kernels, const Points& queries,
                          const QuantizedPoints& quantized_queries, Index k, Index begin, Index end,
                          ThreadPool& pool) const;

 private:
  Points points_;
  Quantizer quantizer_;
  QuantizedPoints quantized_;
};

std::vector<Row> make_row_range(Index count);

// Sorts each heap in place and writes it to `out`. Heap i belongs to position i of `queries`.
void write_neighbors(const TopKHeaps& heaps, const QuantizedPoints& queries, const Points& points,
                     const NeighborResult& out, ThreadPool& pool);

}  // namespace minent::neighbors
