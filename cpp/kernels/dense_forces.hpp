// The exact forces on one point, for t-SNE and SNE.
#pragma once

#include <math.h>

#include "kernels/calibration.hpp"
#include "kernels/student_t.hpp"

namespace minent::kernels {
namespace {

MINENT_INLINE Floats load_differences(const DenseRow& row, int dimension, Index index) {
  const float* const coordinates = row.coordinates + dimension * row.width;
  return Floats(coordinates[row.point]) - load_floats(coordinates + index);
}

// Writes the squared distances from row.point, with kPaddingDistance for the point itself and the padding.
void write_squared_distances(const DenseRow& row, float* squared_distances) {
  for (Index index = 0; index < row.width; index += kLanes) {
    Floats sum(0.0F);
    for (int d = 0; d < row.dimension_count; ++d)
      sum = fma(load_differences(row, d, index), load_differences(row, d, index), sum);
    store_floats(squared_distances + index, sum);
  }
  squared_distances[row.point] = kPaddingDistance;
  for (Index index = row.count; index < row.width; ++index) squared_distances[index] = kPaddingDistance;
}

float compute_dense_log_sum(const DenseRow& row) {
  write_squared_distances(row, row.scratch);
  Floats minimum(kPaddingDistance), sum(0.0F);
  for (Index index = 0; index < row.width; index += kLanes)
    minimum = min(minimum, load_floats(row.scratch + index));
  const float min_squared_distance = reduce_min(minimum);
  for (Index index = 0; index < row.width; index += kLanes)
    sum += compute_gaussian(Floats(min_squared_distance) - load_floats(row.scratch + index));
  return ::logf(reduce_add(sum)) - min_squared_distance;
}

// For t-SNE the forces are the sums of p u (y_i - y_j) and of w u (y_i - y_j). For SNE they are the sums of
// p (y_i - y_j) and of (q(j|i) + q(i|j)) (y_i - y_j).
DenseSums compute_dense_forces(const DenseRow& row, bool include_cost, float* attraction, float* repulsion) {
  float* const attraction_weights = row.scratch;
  float* const repulsion_weights = row.scratch + row.width;
  write_squared_distances(row, attraction_weights);
  Floats total(0.0F), cost(0.0F);
  if (row.dof == 0) {
    const Floats point_log_sum(row.log_sums[row.point]);
    for (Index index = 0; index < row.width; index += kLanes) {
      const Floats squared_distance = load_floats(attraction_weights + index), p = load_floats(row.p + index);
      cost = fma(p, squared_distance, cost);
      store_floats(attraction_weights + index, p);
      store_floats(repulsion_weights + index,
                   compute_gaussian(-squared_distance - point_log_sum) +
                       compute_gaussian(-squared_distance - load_floats(row.log_sums + index)));
    }
  } else {
    dispatch_student_t(row.dof, [&](auto kernel) {
      for (Index index = 0; index < row.width; index += kLanes) {
        const Floats squared_distance = load_floats(attraction_weights + index);
        const Floats p = load_floats(row.p + index);
        const Floats inverse_u = squared_distance / kernel.dof + Floats(1.0F), u = Floats(1.0F) / inverse_u;
        const Floats w = select(squared_distance < Floats(kPaddingDistance),
                                kernel.compute_similarity(inverse_u, u), Floats(0.0F));
        if (include_cost) cost = fma(p, kernel.compute_negative_log_similarity(inverse_u), cost);
        total += w;
        store_floats(attraction_weights + index, p * u);
        store_floats(repulsion_weights + index, w * u);
      }
    });
  }
  for (int d = 0; d < row.dimension_count; ++d) {
    Floats attraction_sum(0.0F), repulsion_sum(0.0F);
    for (Index index = 0; index < row.width; index += kLanes) {
      attraction_sum =
          fma(load_floats(attraction_weights + index), load_differences(row, d, index), attraction_sum);
      repulsion_sum =
          fma(load_floats(repulsion_weights + index), load_differences(row, d, index), repulsion_sum);
    }
    attraction[d] = reduce_add(attraction_sum);
    repulsion[d] = reduce_add(repulsion_sum);
  }
  return {reduce_add(total), reduce_add(cost)};
}

}  // namespace
}  // namespace minent::kernels
