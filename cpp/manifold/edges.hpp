// The affinities in the memory layout of the attraction kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "kernels/kernels.hpp"
#include "manifold/affinities.hpp"

namespace minent::manifold {

// Returns the points in breadth-first order, which stores graph neighbors close together in memory.
std::vector<std::uint32_t> compute_breadth_first_order(const SparseView& p, ThreadPool& pool);

// Estimates the value below which the affinities sum to at most `fraction` of their total.
float compute_weak_threshold(const SparseView& p, double fraction);

// The affinities in [min_value, limit), with rows and columns permuted by `order`.
class EdgeTable {
 public:
  EdgeTable(const SparseView& p, const std::vector<std::uint32_t>& order, float min_value, float limit,
            int lanes, ThreadPool& pool);

  kernels::EdgesView get_view() const { return {starts_.data(), columns_.get(), weights_.get()}; }

 private:
  std::vector<Index> starts_;
  LargeArray<std::uint32_t> columns_;
  LargeArray<float> weights_;
};

}  // namespace minent::manifold
