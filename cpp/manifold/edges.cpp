#include "manifold/edges.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace minent::manifold {
namespace {

constexpr Index kRowsPerTask = 256;

std::vector<Index> compute_padded_starts(const SparseView& p, const std::vector<std::uint32_t>& order,
                                         float min_value, float limit, int lanes, ThreadPool& pool) {
  std::vector<Index> starts(p.get_row_count() + 1);
  pool.run_ranges(p.get_row_count(), kRowsPerTask, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      const float* const values = p.values.data;
      const Index count =
          std::count_if(values + p.starts[order[row]], values + p.starts[order[row] + 1],
                        [&](float value) { return int{value >= min_value} & int{value < limit}; });
      starts[row + 1] = round_to_multiple(count, lanes);
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

}  // namespace

std::vector<std::uint32_t> compute_breadth_first_order(const SparseView& p, ThreadPool& pool) {
  std::vector<std::uint32_t> order;
  std::vector<char> visited(p.get_row_count());
  const auto visit_point = [&](Index point) {
    if (!std::exchange(visited[point], 1)) order.push_back(static_cast<std::uint32_t>(point));
  };
  for (Index next = 0, root = 0; next < p.get_row_count(); ++next) {
    while (next == static_cast<Index>(order.size())) visit_point(root++);
    if (next % kRowsPerTask == 0) pool.throw_if_cancelled();
    for (Index index = p.starts[order[next]]; index < p.starts[order[next] + 1]; ++index)
      visit_point(p.columns[index]);
  }
  return order;
}

float compute_weak_threshold(const SparseView& p, double fraction) {
  std::vector<float> sample;
  for (Index index = 0; index < p.values.size; index += p.values.size / 4096 + 1)
    sample.push_back(p.values[index]);
  std::sort(sample.begin(), sample.end());
  double remaining_mass = fraction * std::accumulate(sample.begin(), sample.end(), 0.0);
  for (const float value : sample) {
    remaining_mass -= value;
    if (remaining_mass < 0) return value;
  }
  return 0;
}

EdgeTable::EdgeTable(const SparseView& p, const std::vector<std::uint32_t>& order, float min_value,
                     float limit, int lanes, ThreadPool& pool)
    : starts_(compute_padded_starts(p, order, min_value, limit, lanes, pool)),
      columns_(starts_.back()),
      weights_(starts_.back()) {
  std::vector<std::uint32_t> point_rows(p.get_row_count());
  for (Index row = 0; row < p.get_row_count(); ++row)
    point_rows[order[row]] = static_cast<std::uint32_t>(row);
  pool.run_ranges(p.get_row_count(), kRowsPerTask, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      Index next = starts_[row];
      for (Index index = p.starts[order[row]]; index < p.starts[order[row] + 1] && next < starts_[row + 1];
           ++index) {
        columns_[next] = point_rows[p.columns[index]];
        weights_[next] = p.values[index];
        next += int{p.values[index] >= min_value} & int{p.values[index] < limit};
      }
      for (; next < starts_[row + 1]; ++next) {
        columns_[next] = static_cast<std::uint32_t>(row);
        weights_[next] = 0;
      }
    }
  });
}

}  // namespace minent::manifold
