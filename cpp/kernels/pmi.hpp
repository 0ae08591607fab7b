// AdaGrad on weight * (x.y - target)^2 / 2. The squared gradient is accumulated before each step.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

constexpr int kCellPrefetchDistance = 2;

MINENT_INLINE void apply_adagrad(float* row, Index accumulator_offset, Floats value, Floats gradient,
                                 Floats learning_rate) {
  const Floats squared_gradients = fma(gradient, gradient, load_floats(row + accumulator_offset));
  store_floats(row + accumulator_offset, squared_gradients);
  // rsqrt is approximate (at least 8 bits), which is sufficient for a step size.
  store_floats(row, fnma(learning_rate * gradient, rsqrt(squared_gradients), value));
}

float fit_cells(const Cell* cells, int count, const CellModel& model) {
  const Index width = model.width, dimension = model.dimension;
  const Floats learning_rate(model.learning_rate);
  float loss = 0;
  for (int c = 0; c < count; ++c) {
    float* const x = model.rows + 2 * width * cells[c].first;
    float* const y = model.rows + 2 * width * cells[c].second;
    const float* const prefetch_row =
        model.rows + 2 * width * cells[compute_minimum(c + kCellPrefetchDistance, count - 1)].first;
    Floats sum(0.0F);
    for (Index d = 0; d < dimension; d += kLanes) sum = fma(load_floats(x + d), load_floats(y + d), sum);
    const float error = reduce_add(sum) - cells[c].target - model.log_total;
    loss += cells[c].weight * error * error;
    const Floats weighted_error(cells[c].weight * error);
    for (Index d = 0; d < dimension; d += kLanes) {
      prefetch_line<true>(prefetch_row + d);
      prefetch_line<true>(prefetch_row + width + d);
      const Floats old_x = load_floats(x + d), old_y = load_floats(y + d);
      apply_adagrad(x + d, width, old_x, weighted_error * old_y, learning_rate);
      apply_adagrad(y + d, width, old_y, weighted_error * old_x, learning_rate);
    }
  }
  return loss / 2;
}

}  // namespace
}  // namespace minent::kernels
