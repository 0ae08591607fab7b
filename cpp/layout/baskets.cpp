#include "layout/baskets.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace minent::layout {
namespace {

constexpr Index kRowsPerTask = 64;
constexpr Index kEntrance = -1;
constexpr int kMaxTwoOptPasses = 20;

double compute_pair_weight(Index size) { return size > 1 ? 1 / (double(size) * double(size - 1)) : 0; }

template <class Distance>
double optimize_tour(std::vector<Index>& tour, const Distance& distance, ThreadPool& pool, int worker) {
  // The first and last elements of the tour are the entrance.
  const auto last = static_cast<Index>(tour.size()) - 1;
  // Nearest-neighbor construction.
  for (Index i = 1; i < last; ++i) {
    if (i % 256 == 0) pool.throw_if_cancelled(worker);
    const auto is_nearer = [&](Index a, Index b) {
      return distance(tour[i - 1], a) < distance(tour[i - 1], b);
    };
    std::swap(tour[i], *std::min_element(tour.begin() + i, tour.end() - 1, is_nearer));
  }
  // 2-opt: reverse each section whose reversal shortens the tour.
  bool changed = true;
  for (int pass = 0; changed && pass < kMaxTwoOptPasses; ++pass) {
    changed = false;
    for (Index i = 1; i < last; ++i) {
      if (i % 256 == 0) pool.throw_if_cancelled(worker);
      for (Index j = i + 1; j < last; ++j) {
        const double current_length = distance(tour[i - 1], tour[i]) + distance(tour[j], tour[j + 1]);
        const double reversed_length = distance(tour[i - 1], tour[j]) + distance(tour[i], tour[j + 1]);
        if (reversed_length < current_length * (1 - 1e-12)) {
          std::reverse(tour.begin() + i, tour.begin() + j + 1);
          changed = true;
        }
      }
    }
  }
  double length = 0;
  for (Index i = 0; i < last; ++i) length += distance(tour[i], tour[i + 1]);
  return length;
}

}  // namespace

void find_strongest_flows(const SparseView& baskets, const SparseView& item_baskets,
                          Matrix<std::int32_t> neighbors, Matrix<float> weights, ThreadPool& pool) {
  std::vector<std::vector<double>> rows(pool.size());
  pool.run_ranges(item_baskets.get_row_count(), kRowsPerTask, [&](Index begin, Index end, int worker) {
    std::vector<double>& row = rows[worker];
    row.resize(item_baskets.get_row_count());
    std::vector<std::int32_t> touched_items;
    for (Index item = begin; item < end; ++item) {
      for (const std::int32_t basket : item_baskets.get_row(item)) {
        const double weight = compute_pair_weight(baskets.get_row(basket).size);
        for (const std::int32_t other : baskets.get_row(basket)) {
          if (other == item) continue;
          if (row[other] == 0) touched_items.push_back(other);
          row[other] += weight;
        }
      }
      const Index selected_count = std::min(neighbors.column_count, static_cast<Index>(touched_items.size()));
      std::nth_element(touched_items.begin(), touched_items.begin() + selected_count, touched_items.end(),
                       [&](Index a, Index b) { return row[a] > row[b]; });
      for (Index i = 0; i < neighbors.column_count; ++i) {
        neighbors[item][i] = i < selected_count ? touched_items[i] : 0;
        weights[item][i] = i < selected_count ? static_cast<float>(row[touched_items[i]]) : 0;
      }
      for (const std::int32_t other : touched_items) row[other] = 0;
      touched_items.clear();
    }
  });
}

double sum_pair_distances(const SparseView& baskets, const SlotDistances& slot_distances, ThreadPool& pool) {
  return dispatch_distance(slot_distances, [&](const auto& distance) {
    return sum_in_order(pool, baskets.get_row_count(), kRowsPerTask, [&](Index begin, Index end, int worker) {
      double total = 0;
      for (Index b = begin; b < end; ++b) {
        const auto slots = baskets.get_row(b);
        double sum = 0;
        for (Index i = 1; i < slots.size; ++i) {
          if (i % 256 == 0) pool.throw_if_cancelled(worker);
          for (Index j = 0; j < i; ++j) sum += distance(slots[i], slots[j]);
        }
        total += 2 * sum * compute_pair_weight(slots.size);
      }
      return total;
    });
  });
}

double sum_tour_lengths(const SparseView& baskets, const SlotDistances& slot_distances,
                        Span<const double> entrance_distances, ThreadPool& pool) {
  return dispatch_distance(slot_distances, [&](const auto& slot_distance) {
    const auto get_tour_distance = [&](Index a, Index b) {
      return a == kEntrance   ? entrance_distances[b]
             : b == kEntrance ? entrance_distances[a]
                              : slot_distance(a, b);
    };
    return sum_in_order(pool, baskets.get_row_count(), kRowsPerTask, [&](Index begin, Index end, int worker) {
      double total = 0;
      for (Index b = begin; b < end; ++b) {
        std::vector<Index> tour(baskets.get_row(b).size + 2, kEntrance);
        std::copy(baskets.get_row(b).begin(), baskets.get_row(b).end(), tour.begin() + 1);
        if (tour.size() > 2) total += optimize_tour(tour, get_tour_distance, pool, worker);
      }
      return total;
    });
  });
}

}  // namespace minent::layout
