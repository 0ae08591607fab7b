// The inner loops of the neighbor search: a candidate filter in integer arithmetic, and the exact distance.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

constexpr int kTileRows = 4, kTileVectors = 2;

// |x - y|^2 / 2 = |x|^2 / 2 + |y|^2 / 2 - x.y, for a tile.
MINENT_INLINE void multiply_tile(const QuantizedBlock& rows, int row, const QuantizedBlock& columns,
                                 int column, int pair_count,
                                 Ints (&half_distances)[kTileRows][kTileVectors]) {
  const auto get_first_pair = [&](const QuantizedBlock& block, int point) {
    return block.pairs + Index{point / kPanelSize} * kPanelSize * pair_count + point % kPanelSize;
  };
  MINENT_UNROLL
  for (int r = 0; r < kTileRows; ++r) {
    MINENT_UNROLL
    for (int v = 0; v < kTileVectors; ++v) {
      half_distances[r][v] =
          Ints(rows.half_norms[row + r]) + Ints::load_unaligned(columns.half_norms + column + v * kLanes);
    }
  }

  const std::int32_t* x = get_first_pair(rows, row);
  const std::int32_t* y = get_first_pair(columns, column);
  const std::int32_t* const end = y + Index{pair_count} * kPanelSize;
  do {
    Ints ys[kTileVectors];
    MINENT_UNROLL
    for (int v = 0; v < kTileVectors; ++v) ys[v] = pin_to_register(Ints::load_unaligned(y + v * kLanes));
    MINENT_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      const Ints xs(x[r]);
      MINENT_UNROLL
      for (int v = 0; v < kTileVectors; ++v)
        half_distances[r][v] = pin_to_register(half_distances[r][v] - multiply_pairs(xs, ys[v]));
    }
    x += kPanelSize;
    y += kPanelSize;
  } while (y != end);
}

// Appends the tile's candidates. The distances stay in registers unless at least one is below its limit.
MINENT_INLINE Candidate* filter_tile(const QuantizedBlock& rows, int row, const QuantizedBlock& columns,
                                     int column, int pair_count, Candidate* candidates) {
  Ints half_distances[kTileRows][kTileVectors];
  multiply_tile(rows, row, columns, column, pair_count, half_distances);
  const auto is_below_limit = [&](int r, int v) {
    const Ints limits = Ints::load_unaligned(columns.limits + column + v * kLanes);
    return xsimd::batch_bool_cast<float>(half_distances[r][v] < max(Ints(rows.limits[row + r]), limits));
  };
  Mask any_below(false);
  MINENT_UNROLL
  for (int i = 0; i < kTileRows * kTileVectors; ++i)
    any_below = any_below | is_below_limit(i / kTileVectors, i % kTileVectors);
  if (!any(any_below)) return candidates;

  constexpr int width = kTileVectors * kLanes;
  static_assert(kTileRows * width <= 128);
  alignas(64) std::int32_t values[kTileRows * width];
  std::uint64_t match_bits[2] = {0, 0};
  MINENT_UNROLL
  for (int i = 0; i < kTileRows * kTileVectors; ++i) {
    half_distances[i / kTileVectors][i % kTileVectors].store_aligned(values + i * kLanes);
    match_bits[i * kLanes / 64] |= is_below_limit(i / kTileVectors, i % kTileVectors).mask()
                                   << (i * kLanes % 64);
  }
  for (int word = 0; word * 64 < kTileRows * width; ++word) {
    for (std::uint64_t bits = match_bits[word]; bits != 0; bits &= bits - 1) {
      const int index = word * 64 + find_lowest_bit(bits);
      *candidates++ = {static_cast<std::uint16_t>(row + index / width),
                       static_cast<std::uint16_t>(column + index % width), values[index]};
    }
  }
  return candidates;
}

int find_candidates(const QuantizedBlock& rows, const QuantizedBlock& columns, int pair_count,
                    Candidate* candidates) {
  Candidate* next = candidates;
  for (int panel = 0; panel < rows.count; panel += kPanelSize) {
    for (int column = 0; column < columns.count; column += kTileVectors * kLanes) {
      for (int row = panel; row < compute_minimum(panel + kPanelSize, rows.count); row += kTileRows) {
        next = filter_tile(rows, row, columns, column, pair_count, next);
      }
    }
  }
  return static_cast<int>(next - candidates);
}

void compute_half_squared_distances(const QuantizedBlock& rows, const QuantizedBlock& columns, int pair_count,
                                    std::int32_t* out, int stride) {
  for (int column = 0; column < columns.count; column += kTileVectors * kLanes) {
    for (int row = 0; row < rows.count; row += kTileRows) {
      Ints half_distances[kTileRows][kTileVectors];
      multiply_tile(rows, row, columns, column, pair_count, half_distances);
      MINENT_UNROLL
      for (int i = 0; i < kTileRows * kTileVectors; ++i)
        half_distances[i / kTileVectors][i % kTileVectors].store_unaligned(
            out + Index{row + i / kTileVectors} * stride + column + Index{i % kTileVectors} * kLanes);
    }
  }
}

template <class T>
double compute_squared_distance(const T* x, double a, const T* y, double b, Index size) {
  Doubles sums[2] = {Doubles(0.0), Doubles(0.0)};
  Index d = 0;
  for (; d + 2 * kDoubleLanes <= size; d += 2 * kDoubleLanes) {
    MINENT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const Doubles difference =
          load_doubles(x + d + half * kDoubleLanes) * a - load_doubles(y + d + half * kDoubleLanes) * b;
      sums[half] = fma(difference, difference, sums[half]);
    }
  }
  double remainder = 0;
  for (; d < size; ++d) remainder += (x[d] * a - y[d] * b) * (x[d] * a - y[d] * b);
  return reduce_add(sums[0] + sums[1]) + remainder;
}

}  // namespace
}  // namespace minent::kernels
