#include "neighbors/quantizer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/random.hpp"

namespace minent::neighbors {
namespace {

using kernels::kPanelSize;

// After rounding, norms stay below 23,170, so squared distances fit in 31 bits (for d up to a million).
constexpr double kRadius = 22000;
constexpr Index kMinSampleSize = 31, kMaxSampleSize = 255;
constexpr int kMedianRounds = 3;

double compute_quantile(std::vector<double>& values, double fraction) {
  const auto nth = values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

// Estimates each coordinate's median by recursive medians of three (Tukey's ninther), without sorting.
template <class ReadNextRow>
void estimate_median(int round_count, Span<double> out, const ReadNextRow& read_next_row) {
  if (round_count == 0) return read_next_row(out.data);
  std::vector<double> b(out.size), c(out.size);
  for (double* const part : {out.data, b.data(), c.data()})
    estimate_median(round_count - 1, {part, out.size}, read_next_row);
  for (Index d = 0; d < out.size; ++d)
    out[d] = std::max(std::min(b[d], c[d]), std::min(std::max(b[d], c[d]), out[d]));
}

}  // namespace

// The center is a sample median and the scale comes from a high quantile, so that a few outliers do not
// reduce the resolution.
Quantizer::Quantizer(const Points& points, const std::vector<Row>& rows)
    : center_(points.get_dimension()),
      error_bound_(std::sqrt(static_cast<double>(points.get_dimension())) + 1) {
  const Index dimension = points.get_dimension(), size = static_cast<Index>(rows.size());
  const Permutation shuffled(size, Random(0));
  Index drawn_count = 0;
  const auto read_next_row = [&](double* out) { points.copy_row(rows[shuffled[drawn_count++ % size]], out); };
  estimate_median(kMedianRounds, {center_.data(), dimension}, read_next_row);
  std::vector<double> offset(dimension), values(std::min({size, size / 64 + kMinSampleSize, kMaxSampleSize}));
  for (double& norm : values) {
    read_next_row(offset.data());
    for (Index d = 0; d < dimension; ++d) offset[d] -= center_[d];
    norm = std::sqrt(compute_dot_product(offset.data(), offset.data(), dimension));
  }
  for (const double fraction : {1.0, 0.95}) {
    if (const double radius = compute_quantile(values, fraction); radius > 0) scale_ = kRadius / (3 * radius);
  }
  error_bound_ += points.get_resolution() * scale_;
}

void Quantizer::project_row(const Points& points, Index row, double* out) const {
  const Index dimension = points.get_dimension();
  points.copy_row(row, out);
  for (Index d = 0; d < dimension; ++d) out[d] -= center_[d];
  const double norm = std::sqrt(compute_dot_product(out, out, dimension));
  const double factor = norm * scale_ > kRadius ? kRadius / norm : scale_;
  for (Index d = 0; d < dimension; ++d) out[d] *= factor;
}

QuantizedPoints::QuantizedPoints(const Points& points, std::vector<Row> rows, const Quantizer& quantizer,
                                 ThreadPool& pool)
    : rows_(std::move(rows)),
      pair_count_(static_cast<int>(divide_rounding_up(points.get_dimension(), 2))),
      pairs_(round_to_multiple(size(), kPanelSize) * pair_count_),
      half_norms_(round_to_multiple(size(), kPanelSize)) {
  const Index width = 2 * Index{pair_count_};
  pool.run_ranges(size(), kBlockSize, [&](Index begin, Index end, int) {
    std::vector<double> coordinates(width);
    std::vector<std::int16_t> quantized(width);
    if (end % kPanelSize != 0)
      std::fill_n(&pairs_[end / kPanelSize * kPanelSize * pair_count_], kPanelSize * pair_count_, 0);
    for (Index position = begin; position < end; ++position) {
      quantizer.project_row(points, rows_[position], coordinates.data());
      std::int32_t norm = 0;
      for (Index d = 0; d < width; ++d) {
        quantized[d] = round_to_int16(coordinates[d]);
        norm += quantized[d] * quantized[d];
      }
      half_norms_[position] = norm / 2;
      std::int32_t* const pairs =
          &pairs_[position / kPanelSize * kPanelSize * pair_count_ + position % kPanelSize];
      for (Index c = 0; c < pair_count_; ++c) std::memcpy(pairs + c * kPanelSize, &quantized[2 * c], 4);
    }
  });
}

}  // namespace minent::neighbors
