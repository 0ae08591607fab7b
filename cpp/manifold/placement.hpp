// Places new points independently in a fixed embedding.
//
// A point y minimizes KL(p || q) over the embedded points, where q_j = w_j / sum w. It starts at the neighbor
// with the lowest attraction cost. Each step is the gradient divided by sum p u, which approximates the
// curvature of the attraction.
#pragma once

#include <cstdint>

#include "base/thread_pool.hpp"
#include "base/views.hpp"

namespace minent::manifold {

// dof = 0 selects SNE's Gaussian. angle > 0 uses a tree, and requires an embedding of at most 3 dimensions.
void place_points(Matrix<const float> embedding, Matrix<const std::int32_t> neighbors, Matrix<const float> p,
                  float dof, float angle, Matrix<float> positions, ThreadPool& pool);

}  // namespace minent::manifold
