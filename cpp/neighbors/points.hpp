// The input points, and the exact distances between them.
#pragma once

#include <cmath>
#include <vector>

#include "base/thread_pool.hpp"
#include "base/views.hpp"
#include "kernels/kernels.hpp"

namespace minent::neighbors {

enum class Metric { kEuclidean, kCosine };

// Both metrics are Euclidean distance between weighted rows. For cosine the weight is 1 / |x|, and then
// 1 - cos = distance^2 / 2. A zero row has weight 0, and a cosine of 0 with every row.
class Points {
 public:
  Points(Matrix<const float> rows, Metric metric, ThreadPool& pool);
  Points(Matrix<const double> rows, Metric metric, ThreadPool& pool);

  Index size() const { return size_; }
  Index get_dimension() const { return dimension_; }
  Metric get_metric() const { return metric_; }

  // Writes the weighted row.
  void copy_row(Index row, double* out) const;

  // `others` must have the same scalar type as these points.
  double compute_squared_distance(const kernels::KernelTable& kernels, Index row, const Points& others,
                                  Index other) const {
    const double a = get_weight(row), b = others.get_weight(other);
    if (a == 0 || b == 0) return 2;
    const Index x = row * dimension_, y = other * dimension_;
    const double sum_of_squares =
        floats_ != nullptr
            ? kernels.compute_float_distance(floats_ + x, a, others.floats_ + y, b, dimension_)
            : kernels.compute_double_distance(doubles_ + x, a, others.doubles_ + y, b, dimension_);
    return sum_of_squares < get_resolution() * get_resolution() ? 0 : sum_of_squares;
  }

  // Distances below this value count as 0. Parallel rows differ only by the rounding of their weights, and
  // must compare as equal.
  double get_resolution() const { return metric_ == Metric::kCosine ? 1e-13 : 0; }

  double convert_to_metric(double sum_of_squares) const {
    return metric_ == Metric::kCosine ? sum_of_squares / 2 : std::sqrt(sum_of_squares);
  }

 private:
  double get_weight(Index row) const { return weights_.empty() ? 1 : weights_[row]; }
  template <class T>
  void compute_weights(Matrix<const T> rows, ThreadPool& pool);

  const float* floats_ = nullptr;
  const double* doubles_ = nullptr;
  Index size_;
  Index dimension_;
  Metric metric_;
  std::vector<double> weights_;
};

// Uses four independent accumulators, so that the compiler can vectorize the loop.
template <class T>
double compute_dot_product(const T* x, const T* y, Index size) {
  double sums[4] = {};
  Index d = 0;
  for (; d + 4 <= size; d += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += double{x[d + i]} * y[d + i];
  }
  for (; d < size; ++d) sums[0] += double{x[d]} * y[d];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace minent::neighbors
