// Gradient descent with momentum and a gain for each coordinate (Jacobs, 1988).
#pragma once

#include "manifold/objective.hpp"

namespace minent::manifold {

// The optimizer state needed to resume, with one row per point.
struct DescentState {
  Matrix<float> embedding;
  Matrix<float> velocity;
  Matrix<float> gains;
};

struct Stage {
  Index step_count;
  float exaggeration;
  float learning_rate;
  float momentum;
};

// Returns the norm of the last gradient. If the call is cancelled, `state` is unchanged.
double run_gradient_descent(Objective& objective, const DescentState& state, const Stage& stage,
                            ThreadPool& pool);

double compute_cross_entropy(Objective& objective, Matrix<const float> embedding, ThreadPool& pool);
void write_gradient(Objective& objective, Matrix<const float> embedding, Matrix<float> gradient,
                    ThreadPool& pool);

}  // namespace minent::manifold
