// An index for single queries. That search is memory-bound, so each coordinate is stored in one byte.
//
// A point's projected coordinates (see quantizer.hpp) are rounded to multiples of a per-point scale, which
// moves the point by at most scale * sqrt(d) / 2. The filter subtracts that error, so its distance is still a
// lower bound.
#pragma once

#include <cstdint>
#include <vector>

#include "neighbors/search.hpp"

namespace minent::neighbors {

class ByteIndex {
 public:
  ByteIndex(Points points, ThreadPool& pool);

  const Points& get_points() const { return points_; }

  // Searches rows [begin, end) for a single query. The range must contain at least k rows.
  void find_neighbors(const kernels::KernelTable& kernels, const Points& query, Index begin, Index end,
                      const NeighborResult& out, ThreadPool& pool) const;

 private:
  Points points_;
  Quantizer quantizer_;
  int quad_count_;
  LargeArray<std::int32_t> quads_;
  std::vector<float> scales_, half_norms_;
};

}  // namespace minent::neighbors
