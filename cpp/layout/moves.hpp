// Swap proposals and their cost changes, for dense and for sparse flows.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/memory.hpp"
#include "base/random.hpp"
#include "layout/annealing.hpp"

namespace minent::layout {

constexpr Index kNoItem = -1;

// Item `a` moves from slot `from` to slot `to`. Item `b`, which is in `to` or is kNoItem, moves to `from`.
struct Swap {
  Index a, b, from, to;
};

// Caches the distance from each slot to each item, so that a swap's cost change is one product of contiguous
// rows.
class DenseMoves {
 public:
  // The target acceptance rate of cost-increasing swaps at the start and at the end of a run.
  static constexpr double kInitialAcceptance = 0.025, kFinalAcceptance = 0.0002;

  DenseMoves(const kernels::KernelTable& kernels, Matrix<const float> flows, Matrix<const float> distances,
             Span<const Index> slots)
      : kernels_(kernels),
        size_(flows.row_count),
        column_count_(flows.column_count),
        width_(round_to_multiple(column_count_, kLineFloats)),
        flows_(size_ * width_),
        item_distances_(size_ * width_) {
    for (Index row = 0; row < size_; ++row) {
      std::copy_n(flows[row], column_count_, &flows_[row * width_]);
      for (Index c = 0; c < column_count_; ++c)
        item_distances_[row * width_ + c] = distances[row][c - c % size_ + slots[c % size_]];
    }
  }

  Index propose_slot(Index, const std::vector<Index>&, Random& random) const {
    return random.draw_integer(static_cast<std::uint32_t>(size_));
  }
  static double get_temperature_scale(const Swap&) { return 1; }

  double compute_cost_change(const Swap& swap, const std::vector<Index>&) const {
    const float *const a = &flows_[swap.a * width_], *const b = &flows_[swap.b * width_];
    const float *const from = &item_distances_[swap.from * width_], *const to =
                                                                        &item_distances_[swap.to * width_];
    // The product evaluates each item's move as if the other item had stayed. pair_correction fixes the term
    // between the two.
    const Index transposed_column = swap.b + column_count_ - size_;
    const float pair_correction = (column_count_ > size_ ? a[swap.b] + a[transposed_column] : a[swap.b]) *
                                  (from[swap.b] + from[transposed_column]);
    return kernels_.sum_difference_products(a, b, to, from, column_count_) + pair_correction;
  }

  void apply_swap(const Swap& swap) {
    for (Index column_offset = 0; column_offset < column_count_; column_offset += size_) {
      for (Index index = column_offset; index < size_ * width_; index += width_)
        std::swap(item_distances_[index + swap.a], item_distances_[index + swap.b]);
    }
  }

  double compute_cost(const std::vector<Index>& slots) const {
    double total = 0;
    for (Index item = 0; item < size_; ++item) {
      const float* const flows = &flows_[item * width_];
      total = std::inner_product(flows, flows + column_count_, &item_distances_[slots[item] * width_], total);
    }
    return total / 2;
  }

 private:
  const kernels::KernelTable& kernels_;
  Index size_, column_count_, width_;
  AlignedVector<float> flows_, item_distances_;
};

template <class Distance>
class SparseMoves {
 public:
  static constexpr double kInitialAcceptance = 0.1, kFinalAcceptance = 0.002;

  SparseMoves(const SparseView& flows, Distance distance, Matrix<const std::int32_t> neighbor_slots,
              Matrix<const double> item_terms)
      : flows_(flows),
        distance_(distance),
        neighbor_slots_(neighbor_slots),
        temperature_scales_(flows.get_row_count()) {
    for (Index item = 0; item < flows.get_row_count(); ++item) {
      double total_weight = 0;
      for (Index index = flows.starts[item]; index < flows.starts[item + 1]; ++index)
        total_weight += std::abs(flows.values[index]);
      for (Index term = 0; term < item_terms.column_count; ++term)
        total_weight += std::abs(item_terms[item][term]);
      temperature_scales_[item] = total_weight;
    }
  }

  // Usually proposes a slot near the item or near one of its flow neighbors, because a distant slot would
  // almost always be rejected.
  Index propose_slot(Index item, const std::vector<Index>& slots, Random& random) const {
    const std::uint32_t choice = random.draw_integer(16);
    if (choice == 0) return random.draw_integer(static_cast<std::uint32_t>(neighbor_slots_.row_count));
    const auto neighbors = flows_.get_row(item);
    Index slot = slots[choice < 6 && neighbors.size > 0
                           ? neighbors[random.draw_integer(static_cast<std::uint32_t>(neighbors.size))]
                           : item];
    for (std::uint32_t hops = 1 + choice % 3; hops > 0; --hops) {
      slot = neighbor_slots_[slot]
                            [random.draw_integer(static_cast<std::uint32_t>(neighbor_slots_.column_count))];
    }
    return slot;
  }

  // The temperature is scaled by the items' total flow, which varies by a factor of 1,000. With a single
  // temperature, frequent items would stop moving while rare ones were still placed at random.
  double get_temperature_scale(const Swap& swap) const {
    return temperature_scales_[swap.a] + (swap.b == kNoItem ? 0 : temperature_scales_[swap.b]);
  }

  double compute_cost_change(const Swap& swap, const std::vector<Index>& slots) const {
    return compute_move_cost(swap.a, swap.b, swap.from, swap.to, slots) +
           (swap.b == kNoItem ? 0 : compute_move_cost(swap.b, swap.a, swap.to, swap.from, slots));
  }

  static void apply_swap(const Swap&) {}

  double compute_cost(const std::vector<Index>& slots) const {
    double total = 0;
    for (Index item = 0; item < flows_.get_row_count(); ++item) {
      for (Index index = flows_.starts[item]; index < flows_.starts[item + 1]; ++index) {
        total += flows_.values[index] * distance_(slots[item], slots[flows_.columns[index]]);
      }
    }
    return total / 2;
  }

 private:
  double compute_move_cost(Index item, Index other, Index from, Index to,
                           const std::vector<Index>& slots) const {
    double cost_change = 0;
    for (Index index = flows_.starts[item]; index < flows_.starts[item + 1]; ++index) {
      const Index neighbor = flows_.columns[index];
      if (neighbor != other)
        cost_change +=
            flows_.values[index] * (distance_(to, slots[neighbor]) - distance_(from, slots[neighbor]));
    }
    return cost_change;
  }

  SparseView flows_;
  Distance distance_;
  Matrix<const std::int32_t> neighbor_slots_;
  std::vector<double> temperature_scales_;
};

}  // namespace minent::layout
