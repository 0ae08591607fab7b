// Converts neighbor distances to the affinities that the embedding approximates.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "base/sparse.hpp"
#include "base/thread_pool.hpp"
#include "base/views.hpp"
#include "kernels/kernels.hpp"

namespace minent::manifold {

struct SparseMatrix {
  std::vector<Index> starts;
  Buffer<std::int32_t> columns;
  Buffer<float> values;
};

// p(j|i) is the mean of one Gaussian per perplexity. Each row of `distances` must be in ascending order.
// Returns each point's sigma for the last perplexity.
std::vector<double> calibrate_rows(const kernels::KernelTable& kernels, Matrix<const double> distances,
                                   Span<const double> perplexities, Matrix<float> p, ThreadPool& pool);

// p_ij = (p(j|i) + p(i|j)) / 2n.
SparseMatrix symmetrize_affinities(Matrix<const std::int32_t> neighbors, Matrix<const float> p,
                                   ThreadPool& pool);

}  // namespace minent::manifold
