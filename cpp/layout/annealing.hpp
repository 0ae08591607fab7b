// Quadratic assignment with a linear term, solved by simulated annealing over swaps.
//
// Assigning each item i to slot s(i) costs  sum over i < j of W_ij D(s(i), s(j))  +  sum of u_i . v_s(i).
#pragma once

#include <cstdint>
#include <vector>

#include "base/sparse.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"
#include "layout/slot_distances.hpp"

namespace minent::layout {

struct SearchConfig {
  Matrix<const double> item_terms;  // u, with a row for each item
  Matrix<const double> slot_terms;  // v, with a row for each slot and the columns of u
  Span<const Index> initial_slots;  // each item's slot
  Span<const Index> movable_items;  // the items that are not pinned
  double time_limit;
  std::uint64_t seed;
};

// Requires equal slot and item counts, and zero diagonals. Either W and D are symmetric or, if the flows F
// and the distances are both asymmetric, they are passed with twice the columns, as [F, F'] and [D, D'].
std::vector<Index> assign_dense(const kernels::KernelTable& kernels, Matrix<const float> flows,
                                Matrix<const float> distances, const SearchConfig& config, ThreadPool& pool);

// W and D must be symmetric. Row s of `neighbor_slots` lists slots near slot s.
std::vector<Index> assign_sparse(const SparseView& flows, const SlotDistances& slot_distances,
                                 Matrix<const std::int32_t> neighbor_slots, const SearchConfig& config,
                                 ThreadPool& pool);

}  // namespace minent::layout
