// Quantizes points to 16-bit integers, such that quantized distances give lower bounds on exact distances.
//
// A point is centered, scaled, projected onto a ball and rounded. The projection never increases a distance,
// and rounding moves a point by at most sqrt(d) / 2. Therefore
//
//     |round(x) - round(y)| <= scale * |x - y| + sqrt(d),
//
// and the left side is computed exactly. The center and scale affect only the speed of the search.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"
#include "neighbors/points.hpp"

namespace minent::neighbors {

using Row = std::uint32_t;

inline std::int16_t round_to_int16(double x) {
  return static_cast<std::int16_t>(static_cast<std::int32_t>(x + 32768.5) - 32768);
}

class Quantizer {
 public:
  Quantizer(const Points& points, const std::vector<Row>& rows);

  // Writes the row's coordinates after centering, scaling and projection, but before rounding.
  void project_row(const Points& points, Index row, double* out) const;

  // Returns a strict upper bound on the quantized |x - y|^2 / 2 of points within this exact squared distance.
  std::int32_t compute_limit(double squared_distance) const {
    const double radius = std::sqrt(squared_distance) * scale_ + error_bound_;
    return radius < 65000 ? static_cast<std::int32_t>(radius * radius / 2) + 1 : INT32_MAX;
  }

 private:
  std::vector<double> center_;
  double scale_ = 1;
  double error_bound_;
};

// A selection of rows, quantized and stored in the kernel's block layout.
class QuantizedPoints {
 public:
  static constexpr Index kBlockSize = 256;

  QuantizedPoints(const Points& points, std::vector<Row> rows, const Quantizer& quantizer, ThreadPool& pool);

  Index size() const { return static_cast<Index>(rows_.size()); }
  Index get_block_count() const { return divide_rounding_up(size(), kBlockSize); }
  int get_pair_count() const { return pair_count_; }
  Row get_row(Index position) const { return rows_[position]; }
  kernels::QuantizedBlock get_block(Index block_index, const std::int32_t* limits) const {
    return get_slice(block_index * kBlockSize, kBlockSize, limits);
  }
  // `first` must be a multiple of kPanelSize.
  kernels::QuantizedBlock get_slice(Index first, Index max_count,
                                    const std::int32_t* limits = nullptr) const {
    return {pairs_.get() + first * pair_count_, half_norms_.data() + first, limits,
            static_cast<int>(std::min(max_count, size() - first))};
  }

 private:
  std::vector<Row> rows_;
  int pair_count_;
  LargeArray<std::int32_t> pairs_;
  std::vector<std::int32_t> half_norms_;
};

}  // namespace minent::neighbors
