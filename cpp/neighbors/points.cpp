#include "neighbors/points.hpp"

namespace minent::neighbors {

Points::Points(Matrix<const float> rows, Metric metric, ThreadPool& pool)
    : floats_(rows.data), size_(rows.row_count), dimension_(rows.column_count), metric_(metric) {
  compute_weights(rows, pool);
}

Points::Points(Matrix<const double> rows, Metric metric, ThreadPool& pool)
    : doubles_(rows.data), size_(rows.row_count), dimension_(rows.column_count), metric_(metric) {
  compute_weights(rows, pool);
}

template <class T>
void Points::compute_weights(Matrix<const T> rows, ThreadPool& pool) {
  if (metric_ != Metric::kCosine) return;
  weights_.resize(size_);
  pool.run_ranges(size_, (1 << 18) / dimension_ + 1, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      const double sum_of_squares = compute_dot_product(rows[row], rows[row], dimension_);
      weights_[row] = sum_of_squares > 0 ? 1 / std::sqrt(sum_of_squares) : 0;
    }
  });
}

void Points::copy_row(Index row, double* out) const {
  const double scale = get_weight(row);
  const auto copy_scaled = [&](const auto* source) {
    for (Index d = 0; d < dimension_; ++d) out[d] = source[row * dimension_ + d] * scale;
  };
  floats_ != nullptr ? copy_scaled(floats_) : copy_scaled(doubles_);
}

}  // namespace minent::neighbors
