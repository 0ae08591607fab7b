// The sum in entropy, cross-entropy and KL divergence. NumPy vectorizes this logarithm only on AVX-512.
#pragma once

#include <cmath>

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

// For x = 2^k m with m near 1, ln x = k ln 2 + 2 atanh(s), where s = (m - 1) / (m + 1) is below 0.172.
// xsimd's logarithm is slower, and wrong for subnormal numbers.
MINENT_INLINE Doubles compute_log_probability(Doubles x) {
  using Bits = xsimd::batch<std::uint64_t, Arch>;
  const Bits root_half(0x3FE6A09E667F3BCD), one(0x3FF0000000000000), fraction(0x000FFFFFFFFFFFFF);
  const Bits shifted =
      // Scaling by 2^64 makes subnormal inputs normal.
      xsimd::bitwise_cast<std::uint64_t>(x * 0x1p64) + (one - root_half);
  const Doubles m = xsimd::bitwise_cast<double>((shifted & fraction) + root_half);
  const Doubles k = (xsimd::bitwise_cast<double>(shifted >> 52) | Doubles(0x1p52)) - (0x1p52 + 1023 + 64);
  const Doubles s = (m - 1.0) / (m + 1.0), s2 = s * s, s4 = s2 * s2;
  Doubles series(0.0);
  MINENT_UNROLL
  for (int n = 17; n > 0; n -= 4) series = fma(series, s4, fma(s2, Doubles(2.0 / (n + 2)), Doubles(2.0 / n)));
  return select(x > Doubles(0.0), fma(k, Doubles(0.6931471805599453), s * series), Doubles(-HUGE_VAL));
}

double sum_expected_logs(CountsView p, CountsView q, Index size, bool relative) {
  Doubles sum(0.0);
  for (Index first = 0; first < size; first += kDoubleLanes) {
    const auto load_probabilities = [&](CountsView counts) {
      if (first + kDoubleLanes <= size) return Doubles::load_unaligned(counts.values + first) / counts.total;
      alignas(64) double remainder[kDoubleLanes] = {};
      for (Index i = first; i < size; ++i) remainder[i - first] = counts.values[i];
      return Doubles::load_aligned(remainder) / counts.total;
    };
    const Doubles weights = load_probabilities(p);
    Doubles logs = compute_log_probability(q.values == p.values ? weights : load_probabilities(q));
    if (relative) logs -= compute_log_probability(weights);
    sum += select(weights > Doubles(0.0), weights * logs, Doubles(0.0));
  }
  return reduce_add(sum);
}

}  // namespace
}  // namespace minent::kernels
