// The candidate filter of the neighbor search for a single query, over points quantized to 8 bits.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

// The loop is memory-bound, so it prefetches this many 32-bit words ahead.
constexpr Index kPrefetchDistance = 1024;
// Shrinks the norms to allow for single-precision rounding error in the sums.
constexpr float kRoundingMargin = 1 - 1e-6F;

int find_byte_candidates(const QuantizedBlock& query, const ByteBlock& points, int pair_count,
                         Candidate* candidates) {
  using Shorts = xsimd::batch<std::int16_t, Arch>;
  constexpr int vector_count = kPanelSize / kLanes;
  const Floats radius = sqrt(Floats(2 * static_cast<float>(query.limits[0])));
  const Floats error_per_scale = sqrt(Floats(0.5F * static_cast<float>(pair_count)));
  const Floats half_norm(static_cast<float>(query.half_norms[0]));
  Ints bias_correction(0);
  for (Index c = 0; c < pair_count; c += 2)
    bias_correction -= multiply_pairs(Ints(kLowByteBias), Ints(query.pairs[c * kPanelSize]));
  const std::int32_t* quads = points.quads;
  Candidate* next = candidates;
  for (int first = 0; first < points.count; first += kPanelSize) {
    Ints products[vector_count];
    for (Ints& product : products) product = bias_correction;
    for (Index c = 0; c < pair_count; c += 2, quads += kPanelSize) {
      prefetch_line<false>(quads + kPrefetchDistance);
      prefetch_line<false>(quads + kPrefetchDistance + kPanelSize / 2);
      // If pair_count is odd, the last pair is read twice; the second read multiplies zero padding.
      const Ints even(query.pairs[c * kPanelSize]),
          odd(query.pairs[compute_minimum<Index>(c + 1, pair_count - 1) * kPanelSize]);
      MINENT_UNROLL
      for (int v = 0; v < vector_count; ++v) {
        const Ints bytes = pin_to_register(Ints::load_unaligned(quads + v * kLanes));
        const Shorts high_bytes = xsimd::bitwise_cast<std::int16_t>(bytes) >> 8;
        products[v] += multiply_pairs(bytes & Ints(0x00FF00FF), even) +
                       multiply_pairs(xsimd::bitwise_cast<std::int32_t>(high_bytes), odd);
      }
    }
    MINENT_UNROLL
    for (int v = 0; v < vector_count; ++v) {
      const int index = first + v * kLanes;
      const Floats scale = load_floats(points.scales + index), error = scale * error_per_scale;
      const Floats squared_distance =
          Floats(2.0F) * fnma(scale, to_float(products[v]),
                              (half_norm + load_floats(points.half_norms + index)) * kRoundingMargin);
      std::uint64_t match_bits = (squared_distance <= (radius + error) * (radius + error)).mask();
      if (match_bits == 0) continue;
      const Floats lower_bound = max(sqrt(max(squared_distance, Floats(0.0F))) - error, Floats(0.0F));
      alignas(64) std::int32_t half_distances[kLanes];
      to_int(lower_bound * lower_bound * Floats(0.5F)).store_aligned(half_distances);
      for (; match_bits != 0; match_bits &= match_bits - 1) {
        *next++ = {0, static_cast<std::uint16_t>(index + find_lowest_bit(match_bits)),
                   half_distances[find_lowest_bit(match_bits)]};
      }
    }
  }
  return static_cast<int>(next - candidates);
}

}  // namespace
}  // namespace minent::kernels
