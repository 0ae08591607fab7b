#include "manifold/gradient_descent.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace minent::manifold {
namespace {

constexpr double kUnknownDisplacement = std::numeric_limits<double>::infinity();
// Clips each coordinate's update, so that a large gradient cannot turn a point into an outlier.
constexpr float kMaxStep = 5;
constexpr float kMinGain = 0.01F;
constexpr Index kValuesPerTask = 4096;

std::vector<float> to_internal_layout(const Objective& objective, Matrix<const float> rows) {
  std::vector<float> internal_values(rows.row_count * objective.get_stride());
  for (Index r = 0; r < rows.row_count; ++r)
    std::copy_n(rows[objective.get_order()[r]], rows.column_count,
                &internal_values[r * objective.get_stride()]);
  return internal_values;
}

void from_internal_layout(const Objective& objective, const std::vector<float>& internal_values,
                          Matrix<float> rows) {
  for (Index r = 0; r < rows.row_count; ++r)
    std::copy_n(&internal_values[r * objective.get_stride()], rows.column_count,
                rows[objective.get_order()[r]]);
}

// Evaluates the gradient on demand. Both scale factors are floats, so the loop over coordinates stays in
// single precision.
struct Gradient {
  Gradient(const Forces& forces, float exaggeration)
      : attraction(forces.attraction.data()),
        repulsion(forces.repulsion.data()),
        attraction_scale(4 * exaggeration),
        repulsion_scale(static_cast<float>(4 * forces.scale)) {}
  float operator[](Index index) const {
    return attraction_scale * attraction[index] - repulsion_scale * repulsion[index];
  }

  const float* attraction;
  const float* repulsion;
  float attraction_scale;
  float repulsion_scale;
};

template <class Values>
double sum_squares(const Values& values, Index begin, Index end) {
  float sums[8] = {};
  for (; begin + 8 <= end; begin += 8) {
    for (int i = 0; i < 8; ++i) sums[i] += values[begin + i] * values[begin + i];
  }
  for (; begin < end; ++begin) sums[0] += values[begin] * values[begin];
  return std::accumulate(sums, sums + 8, 0.0);
}

void update_coordinates(const Gradient gradient, const Stage stage, Index begin, Index end,
                        float* __restrict embedding, float* __restrict velocity, float* __restrict gains) {
  for (Index index = begin; index < end; ++index) {
    const float derivative = gradient[index], is_descending = derivative * velocity[index] < 0 ? 1.0F : 0.0F;
    const float gain = gains[index] * (0.8F + 0.2F * is_descending) + 0.2F * is_descending;
    gains[index] = gain < kMinGain ? kMinGain : gain;
    const float update = stage.momentum * velocity[index] - stage.learning_rate * gains[index] * derivative;
    velocity[index] = std::max(-kMaxStep, std::min(kMaxStep, update));
    embedding[index] += velocity[index];
  }
}

}  // namespace

double run_gradient_descent(Objective& objective, const DescentState& state, const Stage& stage,
                            ThreadPool& pool) {
  std::vector<float> embedding = to_internal_layout(objective, state.embedding);
  std::vector<float> velocity = to_internal_layout(objective, state.velocity);
  std::vector<float> gains = to_internal_layout(objective, state.gains);
  const auto value_count = static_cast<Index>(embedding.size());
  double displacement = kUnknownDisplacement, gradient_norm = 0;
  for (Index iteration = 0; iteration < stage.step_count; ++iteration) {
    const Gradient gradient(objective.compute_forces(embedding.data(), displacement, pool),
                            stage.exaggeration);
    const double squared_displacement =
        sum_in_order(pool, value_count, kValuesPerTask, [&](Index begin, Index end, int) {
          update_coordinates(gradient, stage, begin, end, embedding.data(), velocity.data(), gains.data());
          return sum_squares(velocity, begin, end);
        });
    displacement = std::sqrt(squared_displacement / double(state.embedding.row_count));
    if (iteration + 1 == stage.step_count) gradient_norm = std::sqrt(sum_squares(gradient, 0, value_count));
  }
  from_internal_layout(objective, embedding, state.embedding);
  from_internal_layout(objective, velocity, state.velocity);
  from_internal_layout(objective, gains, state.gains);
  return gradient_norm;
}

double compute_cross_entropy(Objective& objective, Matrix<const float> embedding, ThreadPool& pool) {
  return objective.compute_cross_entropy(to_internal_layout(objective, embedding).data(), pool);
}

void write_gradient(Objective& objective, Matrix<const float> embedding, Matrix<float> gradient,
                    ThreadPool& pool) {
  std::vector<float> internal_values = to_internal_layout(objective, embedding);
  const Gradient values(objective.compute_forces(internal_values.data(), kUnknownDisplacement, pool), 1);
  for (std::size_t index = 0; index < internal_values.size(); ++index)
    internal_values[index] = values[static_cast<Index>(index)];
  from_internal_layout(objective, internal_values, gradient);
}

}  // namespace minent::manifold
