#include "manifold/affinities.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace minent::manifold {
namespace {

constexpr Index kEntriesPerTask = 1 << 14;

struct IncomingEdge {
  std::int32_t source;
  float p;
};

}  // namespace

std::vector<double> calibrate_rows(const kernels::KernelTable& kernels, Matrix<const double> distances,
                                   Span<const double> perplexities, Matrix<float> p, ThreadPool& pool) {
  const Index k = distances.column_count, width = round_to_multiple(k, kernels::kMaxLanes);
  std::vector<double> sigmas(distances.row_count);
  pool.run_ranges(distances.row_count, kEntriesPerTask / k + 1, [&](Index begin, Index end, int) {
    std::vector<float> shifted_distances(width, kernels::kPaddingDistance), sum(width);
    for (Index row = begin; row < end; ++row) {
      const double* const d = distances[row];
      std::fill(sum.begin(), sum.end(), 0.0F);
      for (const double perplexity : perplexities) {
        // Divide by the shifted squared distance of the neighbor whose rank is the perplexity, so that the
        // calibration is independent of the data's scale and offset.
        const double* pivot = d + std::min(static_cast<Index>(perplexity), k - 1);
        if (*pivot == d[0]) pivot = std::min(std::upper_bound(pivot, d + k, d[0]), d + k - 1);
        const double pivot_difference = *pivot > d[0] ? *pivot - d[0] : 1;
        const double pivot_sum = *pivot > d[0] ? *pivot + d[0] : 1;
        for (Index j = 0; j < k; ++j) {
          const double difference = (d[j] - d[0]) / pivot_difference * ((d[j] + d[0]) / pivot_sum);
          shifted_distances[j] = static_cast<float>(std::min<double>(difference, kernels::kPaddingDistance));
        }
        const auto entropy = static_cast<float>(std::log(perplexity));
        const double precision =
            kernels.calibrate_gaussian(shifted_distances.data(), static_cast<int>(k), entropy, sum.data());
        sigmas[row] = std::sqrt(pivot_difference) * std::sqrt(pivot_sum / (2 * precision));
      }
      for (Index j = 0; j < k; ++j) p[row][j] = sum[j] / static_cast<float>(perplexities.size);
    }
  });
  return sigmas;
}

SparseMatrix symmetrize_affinities(Matrix<const std::int32_t> neighbors, Matrix<const float> p,
                                   ThreadPool& pool) {
  const Index size = p.row_count, k = p.column_count, grain_size = kEntriesPerTask / k + 1;
  std::vector<Index> starts(size + 2);
  for (const std::int32_t j : Span<const std::int32_t>{neighbors.data, size * k}) ++starts[j + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  // Each worker transposes one range of columns.
  const LargeArray<IncomingEdge> incoming(size * k);
  pool.run_ranges(size, divide_rounding_up(size, pool.size()), [&](Index begin, Index end, int worker) {
    for (Index i = 0; i < size; ++i) {
      if (i % grain_size == 0) pool.throw_if_cancelled(worker);
      for (Index n = 0; n < k; ++n) {
        const Index j = neighbors[i][n];
        if (j >= begin && j < end) incoming[starts[j + 1]++] = {static_cast<std::int32_t>(i), p[i][n]};
      }
    }
  });

  // Writes the nonzero entries of row i, and returns their count.
  std::vector<std::vector<float>> worker_sums(pool.size());
  const auto merge_row = [&](Index i, int worker, std::int32_t* columns, float* values) {
    std::vector<float>& sums = worker_sums[worker];
    sums.resize(size);
    for (Index n = 0; n < k; ++n) sums[neighbors[i][n]] = p[i][n];
    for (Index index = starts[i]; index < starts[i + 1]; ++index)
      sums[incoming[index].source] += incoming[index].p;
    Index count = 0;
    const auto append_entry = [&](std::int32_t j) {
      columns[count] = j;
      values[count] = sums[j] / static_cast<float>(2 * size);
      count += sums[j] > 0;
      sums[j] = 0;
    };
    for (Index n = 0; n < k; ++n) append_entry(neighbors[i][n]);
    for (Index index = starts[i]; index < starts[i + 1]; ++index) append_entry(incoming[index].source);
    return count;
  };

  // The first pass computes the row sizes, and the second fills the rows.
  SparseMatrix joint{std::vector<Index>(size + 1), {}, {}};
  for (const bool fill : {false, true}) {
    pool.run_ranges(size, grain_size, [&](Index begin, Index end, int worker) {
      std::vector<std::int32_t> columns;
      std::vector<float> values;
      for (Index i = begin; i < end; ++i) {
        columns.resize(std::max<std::size_t>(columns.size(), k + starts[i + 1] - starts[i]));
        values.resize(columns.size());
        const Index count = merge_row(i, worker, columns.data(), values.data());
        if (fill) {
          std::copy_n(columns.begin(), count, joint.columns.data() + joint.starts[i]);
          std::copy_n(values.begin(), count, joint.values.data() + joint.starts[i]);
        } else {
          joint.starts[i + 1] = count;
        }
      }
    });
    if (fill) break;
    std::partial_sum(joint.starts.begin(), joint.starts.end(), joint.starts.begin());
    joint.columns.append_uninitialized(joint.starts.back());
    joint.values.append_uninitialized(joint.starts.back());
  }
  return joint;
}

}  // namespace minent::manifold
