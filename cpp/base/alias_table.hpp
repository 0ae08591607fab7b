// Samples a fixed discrete distribution with one random number and one memory access per draw.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "base/memory.hpp"
#include "base/random.hpp"
#include "base/views.hpp"

namespace minent {

// Walker's alias method, with the table construction of Vose (1991).
class AliasTable {
 public:
  AliasTable() = default;

  // Outcome i has a probability proportional to weights[i], and is returned as get_label(i).
  template <class GetLabel>
  AliasTable(Span<const double> weights, GetLabel get_label) : cells_(weights.size) {
    const double mean_weight = std::accumulate(weights.begin(), weights.end(), 0.0) / double(weights.size);
    std::vector<double> scaled_weights(weights.size);
    std::vector<Index> underfull, overfull;
    for (Index i = 0; i < weights.size; ++i) {
      scaled_weights[i] = weights[i] / mean_weight;
      cells_[i] = {UINT32_MAX, {get_label(i), get_label(i)}};
      (scaled_weights[i] < 1 ? underfull : overfull).push_back(i);
    }
    while (!underfull.empty() && !overfull.empty()) {
      const Index underfull_index = underfull.back(), overfull_index = overfull.back();
      underfull.pop_back();
      cells_[underfull_index] = {compute_probability_threshold(scaled_weights[underfull_index]),
                                 {get_label(underfull_index), get_label(overfull_index)}};
      scaled_weights[overfull_index] -= 1 - scaled_weights[underfull_index];
      if (scaled_weights[overfull_index] < 1) {
        overfull.pop_back();
        underfull.push_back(overfull_index);
      }
    }
  }

  // Fills `out` with outcomes. A copy of the generator runs ahead to prefetch the cells.
  void draw_outcomes(Random random, Span<std::uint32_t> out) const {
    constexpr int kPrefetchDistance = 24;
    Random lookahead = random;
    const auto prefetch_cell = [&] { prefetch_address(&cells_[draw_scaled_index(lookahead) >> 32]); };
    for (int i = 0; i < kPrefetchDistance; ++i) prefetch_cell();
    for (std::uint32_t& outcome : out) {
      prefetch_cell();
      outcome = draw_outcome(random);
    }
  }

  std::uint32_t draw_outcome(Random& random) const {
    const std::uint64_t scaled = draw_scaled_index(random);
    const Cell& cell = cells_[scaled >> 32];
    return cell.outcomes[static_cast<std::uint32_t>(scaled) > cell.threshold];
  }

 private:
  // Returns u * cells_.size() in 32.32 fixed point, for a uniform u in [0, 1). The integer part is the cell
  // index, and the fractional part selects one of the cell's two outcomes.
  std::uint64_t draw_scaled_index(Random& random) const {
    const std::uint64_t u = random.draw_uint64(), size = cells_.size();
    return (u >> 32) * size + (((u & UINT32_MAX) * size) >> 32);
  }

  struct Cell {
    std::uint32_t threshold;
    std::uint32_t outcomes[2];
  };
  std::vector<Cell> cells_;
};

}  // namespace minent
