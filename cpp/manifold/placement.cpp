#include "manifold/placement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "manifold/kd_tree.hpp"

namespace minent::manifold {
namespace {

constexpr int kMaxSteps = 20;
constexpr Index kMaxStartCandidates = 16;
// Mild exaggeration keeps a point among its neighbors; otherwise repulsion would push it into empty regions.
constexpr double kExaggeration = 1.5;
constexpr double kConvergenceTolerance = 1e-2;

using Vector = std::vector<double>;

struct Similarity {
  double dof;

  double compute_similarity_base(double squared_distance) const {
    return dof == 0 ? 1 : 1 / (1 + squared_distance / dof);
  }
  double compute_negative_log_similarity(double squared_distance) const {
    return dof == 0 ? squared_distance : dof * std::log1p(squared_distance / dof);
  }
  double compute_similarity(double squared_distance) const {
    return dof == 1 ? compute_similarity_base(squared_distance)
                    : std::exp(-compute_negative_log_similarity(squared_distance));
  }
};

template <class Coordinate>
double compute_squared_distance(const Coordinate* y, const float* other, Index dimension_count) {
  double squared_distance = 0;
  for (Index d = 0; d < dimension_count; ++d) squared_distance += (y[d] - other[d]) * (y[d] - other[d]);
  return squared_distance;
}

class PointPlacer {
 public:
  PointPlacer(Matrix<const float> embedding, float dof, float angle, ThreadPool& pool)
      : embedding_(embedding), similarity_{dof}, angle_(angle) {
    if (angle == 0) return;
    std::vector<float> padded(4 * embedding.row_count);
    for (Index i = 0; i < embedding.row_count; ++i)
      std::copy_n(embedding[i], embedding.column_count, &padded[4 * i]);
    tree_.emplace(embedding.row_count).build_cells({padded.data(), 4, dof}, pool);
  }

  void place_point(Span<const std::int32_t> neighbors, const float* p, std::vector<std::uint32_t>& scratch,
                   float* out) const {
    const float* const start = choose_start(neighbors, p);
    Vector y(start, start + embedding_.column_count), attraction(embedding_.column_count),
        repulsion(embedding_.column_count);
    for (int step = 0; step < kMaxSteps; ++step) {
      std::fill(attraction.begin(), attraction.end(), 0);
      double attraction_weight = 0, squared_step = 0;
      for (Index n = 0; n < neighbors.size; ++n) {
        const float* const other = embedding_[neighbors[n]];
        const double weight = p[n] * similarity_.compute_similarity_base(
                                         compute_squared_distance(y.data(), other, embedding_.column_count));
        attraction_weight += weight;
        for (Index d = 0; d < embedding_.column_count; ++d) attraction[d] += weight * (y[d] - other[d]);
      }
      const double total = compute_repulsion(y, scratch, repulsion);
      for (Index d = 0; d < embedding_.column_count; ++d) {
        const double update = (repulsion[d] / (total * kExaggeration) - attraction[d]) / attraction_weight;
        y[d] += update;
        squared_step += update * update;
      }
      if (squared_step < kConvergenceTolerance * kConvergenceTolerance) break;
    }
    std::copy(y.begin(), y.end(), out);
  }

 private:
  const float* choose_start(Span<const std::int32_t> neighbors, const float* p) const {
    const float* best = embedding_[neighbors[0]];
    double best_cost = std::numeric_limits<double>::infinity();
    for (Index candidate = 0; candidate < std::min(neighbors.size, kMaxStartCandidates); ++candidate) {
      const float* const start = embedding_[neighbors[candidate]];
      double cost = 0;
      for (Index n = 0; n < neighbors.size; ++n) {
        cost += p[n] * similarity_.compute_negative_log_similarity(compute_squared_distance(
                           start, embedding_[neighbors[n]], embedding_.column_count));
      }
      if (cost < best_cost) {
        best_cost = cost;
        best = start;
      }
    }
    return best;
  }

  // Writes the sum of w u (y - y_j), and returns the sum of w.
  double compute_repulsion(const Vector& y, std::vector<std::uint32_t>& scratch, Vector& repulsion) const {
    std::fill(repulsion.begin(), repulsion.end(), 0);
    double total = std::numeric_limits<double>::min();
    const auto add_body = [&](const float* other, double mass) {
      const double squared_distance = compute_squared_distance(y.data(), other, embedding_.column_count);
      const double weight = mass * similarity_.compute_similarity(squared_distance);
      total += weight;
      for (Index d = 0; d < embedding_.column_count; ++d)
        repulsion[d] += weight * similarity_.compute_similarity_base(squared_distance) * (y[d] - other[d]);
    };
    if (!tree_) {
      for (Index i = 0; i < embedding_.row_count; ++i) add_body(embedding_[i], 1);
      return total;
    }
    Box point{};
    for (Index d = 0; d < embedding_.column_count; ++d)
      point.low[d] = point.high[d] = static_cast<float>(y[d]);
    for (const std::uint32_t body :
         tree_->select_bodies(point, angle_, std::min<float>(similarity_.dof, 1), scratch)) {
      add_body(tree_->get_bodies()[body].position, tree_->get_bodies()[body].mass);
    }
    return total;
  }

  Matrix<const float> embedding_;
  Similarity similarity_;
  float angle_;
  std::optional<KdTree> tree_;
};

}  // namespace

void place_points(Matrix<const float> embedding, Matrix<const std::int32_t> neighbors, Matrix<const float> p,
                  float dof, float angle, Matrix<float> positions, ThreadPool& pool) {
  const PointPlacer placer(embedding, dof, angle, pool);
  std::vector<std::vector<std::uint32_t>> scratch(pool.size());
  pool.run_ranges(positions.row_count, 4, [&](Index begin, Index end, int worker) {
    for (Index i = begin; i < end; ++i)
      placer.place_point({neighbors[i], neighbors.column_count}, p[i], scratch[worker], positions[i]);
  });
}

}  // namespace minent::manifold
