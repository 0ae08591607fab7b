// Computes item flows and travel distances from baskets. A basket is a CSR row with distinct columns.
#pragma once

#include <cstdint>

#include "base/sparse.hpp"
#include "base/thread_pool.hpp"
#include "layout/slot_distances.hpp"

namespace minent::layout {

// Each ordered pair in a basket of m items has the weight 1 / (m (m - 1)). Writes the neighbors with the
// largest total weights for each item, and pads the rest of its row with weights of 0.
void find_strongest_flows(const SparseView& baskets, const SparseView& item_baskets,
                          Matrix<std::int32_t> neighbors, Matrix<float> weights, ThreadPool& pool);

// For baskets of slots, returns the sum over baskets of the mean distance between two slots of the basket.
double sum_pair_distances(const SparseView& baskets, const SlotDistances& slot_distances, ThreadPool& pool);

// Returns the total length of closed tours from the entrance through each basket, built by the
// nearest-neighbor heuristic and improved by 2-opt. All distances, including `entrance_distances`, must be
// symmetric.
double sum_tour_lengths(const SparseView& baskets, const SlotDistances& slot_distances,
                        Span<const double> entrance_distances, ThreadPool& pool);

}  // namespace minent::layout
