// Finds the Gaussian over a point's neighbors that has the requested perplexity.
//
// For shifted squared distances g_j and a precision b, let p_j = e^(-b g_j) / S. The entropy is then H = ln S
// + b * mean(g), which decreases with b.
#pragma once

#include <math.h>

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

// Returns e^exponent, flushed to 0 below e^-30 to keep slow subnormal numbers out of the forces.
MINENT_INLINE Floats compute_gaussian(Floats exponent) {
  return select(exponent > Floats(-30.0F), compute_bounded_exp(max(exponent, Floats(-30.0F))), Floats(0.0F));
}

// Newton's method on ln b, where dH / d ln b = -b^2 * variance(g), safeguarded by bisection.
float calibrate_gaussian(const float* shifted_distances, int count, float entropy, float* p) {
  float low = -30, high = 40, log_precision = 1, precision = 0, sum = 0;
  for (int step = 0; step < 60; ++step) {
    precision = ::expf(log_precision);
    Floats sums(0.0F), first_moments(0.0F), second_moments(0.0F);
    for (int j = 0; j < count; j += kLanes) {
      const Floats x = min(load_floats(shifted_distances + j) * precision, Floats(31.0F));
      const Floats weight = compute_gaussian(-x);
      sums += weight;
      first_moments = fma(weight, x, first_moments);
      second_moments = fma(weight * x, x, second_moments);
    }
    sum = reduce_add(sums);
    const float mean = reduce_add(first_moments) / sum;
    const float variance = reduce_add(second_moments) / sum - mean * mean;
    const float entropy_error = ::logf(sum) + mean - entropy;
    if (::fabsf(entropy_error) < 1e-5F || high - low < 1e-5F) break;
    (entropy_error > 0 ? low : high) = log_precision;
    const float newton_estimate = log_precision + entropy_error / (variance + 1e-12F);
    log_precision = newton_estimate > low && newton_estimate < high ? newton_estimate : (low + high) / 2;
  }
  for (int j = 0; j < count; j += kLanes)
    store_floats(
        p + j, load_floats(p + j) + compute_gaussian(load_floats(shifted_distances + j) * -precision) / sum);
  return precision;
}

}  // namespace
}  // namespace minent::kernels
