#include "neighbors/ordering.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"

namespace minent::neighbors {
namespace {

constexpr Index kSampleSize = 96;
constexpr int kPowerIterations = 5;

// Estimates the first principal axis of a sample by power iteration.
std::vector<double> estimate_principal_axis(const Points& points, Span<Row> rows,
                                            const Quantizer& quantizer) {
  const Index dimension = points.get_dimension(),
              count = std::min({kSampleSize, rows.size / 8, (1 << 22) / dimension});
  std::vector<double> storage(count * dimension), mean(dimension);
  const Matrix<double> sample{storage.data(), count, dimension};
  Random random(0);
  for (Index i = 0; i < count; ++i) {
    quantizer.project_row(points, rows[random.draw_integer(static_cast<std::uint32_t>(rows.size))],
                          sample[i]);
    for (Index d = 0; d < dimension; ++d) mean[d] += sample[i][d] / static_cast<double>(count);
  }
  for (Index i = 0; i < count; ++i) {
    for (Index d = 0; d < dimension; ++d) sample[i][d] -= mean[d];
  }
  std::vector<double> axis(sample[0], sample[1]);
  // There are too few iterations to overflow, so the axis is not normalized.
  for (int step = 0; step < kPowerIterations; ++step) {
    std::vector<double> next(dimension);
    for (Index i = 0; i < count; ++i) {
      const double projection = compute_dot_product(sample[i], axis.data(), dimension);
      for (Index d = 0; d < dimension; ++d) next[d] += projection * sample[i][d];
    }
    axis = std::move(next);
  }
  return axis;
}

void split_rows(const Points& points, Span<Row> rows, Index left_count, const Quantizer& quantizer,
                ThreadPool& pool, int worker) {
  const std::vector<double> axis = estimate_principal_axis(points, rows, quantizer);
  std::vector<double> coordinates(points.get_dimension());
  std::vector<std::pair<double, Row>> projections(rows.size);
  for (Index i = 0; i < rows.size; ++i) {
    if (i % 4096 == 0) pool.throw_if_cancelled(worker);
    quantizer.project_row(points, rows[i], coordinates.data());
    projections[i] = {compute_dot_product(coordinates.data(), axis.data(), points.get_dimension()), rows[i]};
  }
  std::nth_element(projections.begin(), projections.begin() + left_count, projections.end());
  for (Index i = 0; i < rows.size; ++i) rows[i] = projections[i].second;
}

}  // namespace

std::vector<Row> compute_spatial_order(const Points& points, std::vector<Row> rows,
                                       const Quantizer& quantizer, ThreadPool& pool) {
  const auto size = static_cast<Index>(rows.size());
  Index subtree_size = QuantizedPoints::kBlockSize;
  while (subtree_size < size) subtree_size *= 2;
  for (; subtree_size > QuantizedPoints::kBlockSize; subtree_size /= 2) {
    pool.run_ranges(size, subtree_size, [&](Index begin, Index end, int worker) {
      if (end - begin > subtree_size / 2)
        split_rows(points, {&rows[begin], end - begin}, subtree_size / 2, quantizer, pool, worker);
    });
  }
  return rows;
}

}  // namespace minent::neighbors
