#include "manifold/barnes_hut.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace minent::manifold {
namespace {

using kernels::kGroupSize;

constexpr double kWeakEdgeFraction = 0.15;
constexpr Index kWeakEdgeUpdateInterval = 4;
// The tree is rebuilt when the accumulated displacement exceeds this value, in units of the kernel width.
constexpr double kMaxDrift = 1;
constexpr Index kMaxStepsPerBuild = 16;
// See KdTree::select_bodies. With a value of 1, dense clusters preserve 10% fewer of their neighbors.
constexpr float kSoftening = 0.25F;
// Keeps the error in Z, and so in the KL divergence, near 0.2%.
constexpr float kEvaluationAngle = 0.2F;
constexpr Index kRowsPerTask = 256;

}  // namespace

BarnesHutObjective::BarnesHutObjective(const kernels::KernelTable& kernels, const SparseView& p,
                                       int dimension_count, float dof, float angle, ThreadPool& pool)
    : Objective(compute_breadth_first_order(p, pool), dimension_count <= 2 ? 2 : 4),
      kernels_(kernels),
      dof_(dof),
      angle_(angle),
      weak_threshold_(angle > 0 ? compute_weak_threshold(p, kWeakEdgeFraction) : 0),
      strong_edges_(p, get_order(), weak_threshold_, std::numeric_limits<float>::infinity(), kernels.lanes,
                    pool),
      weak_edges_(p, get_order(), 0, weak_threshold_, kernels.lanes, pool),
      weak_attraction_(size() * get_stride()),
      tree_(size()),
      interaction_lists_(divide_rounding_up(size(), kGroupSize)) {}

const Forces& BarnesHutObjective::compute_forces(const float* positions, double displacement,
                                                 ThreadPool& pool) {
  const kernels::EmbeddingView embedding = get_view(positions);
  displacement_since_build_ += displacement;
  const bool rebuild = displacement_since_build_ > kMaxDrift || ++steps_since_build_ == kMaxStepsPerBuild;
  if (rebuild) displacement_since_build_ = steps_since_build_ = 0;
  forces_.scale = 1 / compute_repulsion(embedding, rebuild, angle_, pool);

  pool.run_ranges(size(), kRowsPerTask, [&](Index begin, Index end, int) {
    if (steps_since_build_ % kWeakEdgeUpdateInterval == 0)
      kernels_.compute_attraction(weak_edges_.get_view(), embedding, begin, end, weak_attraction_.data());
    kernels_.compute_attraction(strong_edges_.get_view(), embedding, begin, end, forces_.attraction.data());
    for (Index index = begin * get_stride(); index < end * get_stride(); ++index)
      forces_.attraction[index] += weak_attraction_[index];
  });
  return forces_;
}

double BarnesHutObjective::compute_cross_entropy(const float* positions, ThreadPool& pool) {
  const kernels::EmbeddingView embedding = get_view(positions);
  // Forces the next step to rebuild, because the interaction lists built here use a different angle.
  displacement_since_build_ = std::numeric_limits<double>::infinity();
  const double total = compute_repulsion(embedding, true, std::min(angle_, kEvaluationAngle), pool);
  return std::log(total) + sum_in_order(pool, size(), kRowsPerTask, [&](Index begin, Index end, int) {
           return kernels_.compute_edge_cost(strong_edges_.get_view(), embedding, begin, end) +
                  kernels_.compute_edge_cost(weak_edges_.get_view(), embedding, begin, end);
         });
}

// Writes the repulsion, and returns Z.
double BarnesHutObjective::compute_repulsion(const kernels::EmbeddingView& embedding, bool rebuild,
                                             float angle, ThreadPool& pool) {
  rebuild ? tree_.build_cells(embedding, pool) : tree_.update_bodies(embedding, pool);
  scratch_.resize(pool.size());
  const int dimension_count = std::min(embedding.stride, 3);
  const double total = sum_in_order(pool, size(), 4 * kGroupSize, [&](Index begin, Index end, int worker) {
    double sum = 0;
    for (Index first = begin; first < end; first += kGroupSize) {
      const kernels::Body* const group = tree_.get_bodies() + first;
      const Index count = std::min<Index>(kGroupSize, end - first);
      std::vector<std::uint32_t>& interaction_list = interaction_lists_[first / kGroupSize];
      if (rebuild) {
        const auto selected_bodies = tree_.select_bodies(compute_bounding_box(group, group + count), angle,
                                                         kSoftening * std::min(dof_, 1.0F), scratch_[worker]);
        interaction_list.assign(selected_bodies.begin(), selected_bodies.end());
      }
      kernels::TargetGroup targets;
      for (Index i = 0; i < kGroupSize; ++i) {
        for (int d = 0; d < dimension_count; ++d)
          targets.position[d][i] = group[std::min(i, count - 1)].position[d];
      }
      kernels_.compute_repulsion(tree_.get_bodies(), interaction_list.data(),
                                 static_cast<Index>(interaction_list.size()), embedding, targets);
      for (Index i = 0; i < count; ++i) {
        sum += targets.total[i] - 1;  // exclude the self-similarity
        float* const force = &forces_.repulsion[Index{tree_.get_point_index(first + i)} * embedding.stride];
        for (int d = 0; d < dimension_count; ++d) force[d] = targets.force[d][i];
      }
    }
    return sum;
  });
  return std::max(total, 1e-6);
}

}  // namespace minent::manifold
