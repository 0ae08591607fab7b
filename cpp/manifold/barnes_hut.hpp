// The forces of t-SNE in O(n log n), for embeddings of 1 to 3 dimensions.
//
// Two slowly changing results are cached over several steps: the tree with each group's interaction list, and
// the attraction of the weakest affinities, which are most of the edges but a small part of the force.
#pragma once

#include <cstdint>
#include <vector>

#include "manifold/edges.hpp"
#include "manifold/kd_tree.hpp"
#include "manifold/objective.hpp"

namespace minent::manifold {

class BarnesHutObjective final : public Objective {
 public:
  // An angle of 0 gives the exact forces.
  BarnesHutObjective(const kernels::KernelTable& kernels, const SparseView& p, int dimension_count, float dof,
                     float angle, ThreadPool& pool);

  const Forces& compute_forces(const float* embedding, double displacement, ThreadPool& pool) override;
  double compute_cross_entropy(const float* embedding, ThreadPool& pool) override;

 private:
  kernels::EmbeddingView get_view(const float* embedding) const { return {embedding, get_stride(), dof_}; }
  double compute_repulsion(const kernels::EmbeddingView& embedding, bool rebuild, float angle,
                           ThreadPool& pool);

  const kernels::KernelTable& kernels_;
  float dof_;
  float angle_;
  float weak_threshold_;
  EdgeTable strong_edges_, weak_edges_;
  std::vector<float> weak_attraction_;
  KdTree tree_;
  std::vector<std::vector<std::uint32_t>> interaction_lists_;  // by group
  std::vector<std::vector<std::uint32_t>> scratch_;            // by worker
  double displacement_since_build_ = 0;
  Index steps_since_build_ = 0;
};

}  // namespace minent::manifold
