// The exact forces of t-SNE and SNE, in O(n^2) and any dimension.
//
// SNE (Hinton and Roweis, 2002) has w = e^-s, normalized for each point: q(j|i) = w_ij / sum_k w_ik. The
// gradient of its mean KL divergence is t-SNE's with u = 1 and (q(j|i) + q(i|j)) / 2n instead of w / Z.
#pragma once

#include <vector>

#include "kernels/kernels.hpp"
#include "manifold/affinities.hpp"
#include "manifold/objective.hpp"

namespace minent::manifold {

class ExactObjective final : public Objective {
 public:
  // A dof of 0 means SNE. The affinities must outlive the objective.
  ExactObjective(const kernels::KernelTable& kernels, const SparseView& p, int dimension_count, float dof);

  const Forces& compute_forces(const float* embedding, double displacement, ThreadPool& pool) override;
  double compute_cross_entropy(const float* embedding, ThreadPool& pool) override;

 private:
  double compute_all_pairs(const float* embedding, bool include_cost, ThreadPool& pool);

  const kernels::KernelTable& kernels_;
  SparseView p_;
  float dof_;
  Index width_;
  std::vector<float> coordinates_;
  std::vector<float> log_sums_;
};

}  // namespace minent::manifold
