// The SIMD types of the instruction set being compiled, and the operations that xsimd lacks.
//
// Everything in the kernel headers has internal linkage, so the linker cannot substitute it into code
// compiled for another instruction set. For the same reason, they use no standard templates.
#pragma once

#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "kernels/kernels.hpp"

#ifdef __GNUC__
#define MINENT_INLINE [[gnu::always_inline]] inline
#define MINENT_UNROLL _Pragma("GCC unroll 32")
#else
#define MINENT_INLINE __forceinline
#define MINENT_UNROLL
#endif

namespace minent::kernels {
namespace {

#if defined(XSIMD_WITH_EMULATED) && XSIMD_WITH_EMULATED
using Arch = xsimd::emulated<512>;
#else
using Arch = xsimd::default_arch;
#endif

using Floats = xsimd::batch<float, Arch>;
using Doubles = xsimd::batch<double, Arch>;
using Ints = xsimd::batch<std::int32_t, Arch>;
using Mask = Floats::batch_bool_type;
using Index = std::int64_t;

constexpr int kLanes = Floats::size;
constexpr int kDoubleLanes = Doubles::size;
constexpr int kRegisterCount = (kLanes == 16 || XSIMD_WITH_NEON64) ? 32 : 16;
static_assert(kLanes <= kMaxLanes);

template <class T>
constexpr T compute_minimum(T a, T b) {
  return a < b ? a : b;
}
constexpr int count_vectors(int floats) { return (floats + kLanes - 1) / kLanes; }

MINENT_INLINE Floats load_floats(const float* source) { return Floats::load_unaligned(source); }
MINENT_INLINE void store_floats(float* destination, Floats value) { value.store_unaligned(destination); }
MINENT_INLINE Ints to_bits(Floats x) { return xsimd::bitwise_cast<std::int32_t>(x); }
MINENT_INLINE Floats from_bits(Ints x) { return xsimd::bitwise_cast<float>(x); }

template <class T>
MINENT_INLINE Doubles load_doubles(const T* source) {
  alignas(64) double wide[kDoubleLanes];
  for (int i = 0; i < kDoubleLanes; ++i) wide[i] = source[i];
  return Doubles::load_aligned(wide);
}

// Prevents GCC from reloading a value at each use, which would make the multiplications memory-bound.
template <class Vector>
MINENT_INLINE Vector pin_to_register(Vector x) {
#if defined(__GNUC__) && defined(__AVX2__)
  asm("" : "+v"(x.data));
#endif
  return x;
}

// Each lane holds two 16-bit integers; returns a.low * b.low + a.high * b.high. xsimd lacks this operation.
MINENT_INLINE Ints multiply_pairs(Ints a, Ints b) {
#if defined(__AVX512BW__)
  return _mm512_madd_epi16(a, b);
#elif defined(__AVX2__)
  return _mm256_madd_epi16(a, b);
#elif defined(__SSE2__) && !XSIMD_WITH_EMULATED
  return _mm_madd_epi16(a, b);
#else
  return ((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
}

// Returns row + offset. The barrier prevents GCC from spilling each `offset + constant` to the stack instead
// of using an addressing mode.
template <class T>
MINENT_INLINE T* offset_pointer(T* row, Index offset) {
  row += offset;
#ifdef __GNUC__
  asm("" : "+r"(row));
#endif
  return row;
}

// A prefetch for writing acquires exclusive ownership of the cache line, which saves a second coherence
// request at the first store.
template <bool ForWriting>
MINENT_INLINE void prefetch_line([[maybe_unused]] const void* line) {
#ifdef __GNUC__
  __builtin_prefetch(line, ForWriting ? 1 : 0);
#endif
}

MINENT_INLINE int find_lowest_bit(std::uint64_t bits) {
#ifdef __GNUC__
  return __builtin_ctzll(bits);
#else
  int position = 0;
  while ((bits >> position & 1) == 0) ++position;
  return position;
#endif
}

// Returns a mask whose lane k is bit k of `bits`.
MINENT_INLINE Mask make_lane_mask(std::uint32_t bits) {
  alignas(64) static constexpr std::int32_t kBit[kMaxLanes] = {
      1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  const Ints bit = Ints::load_aligned(kBit);
  return xsimd::batch_bool_cast<float>((Ints(static_cast<std::int32_t>(bits)) & bit) == bit);
}

template <int N>
struct IntConstant {
  static constexpr int value = N;
};

// Calls body(IntConstant<count>()) for a count in [1, Max]. The compile-time count lets the body keep arrays
// in registers.
template <int Max, class Body>
MINENT_INLINE void dispatch_count(int count, const Body& body) {
  if constexpr (Max > 1) {
    if (count < Max) return dispatch_count<Max - 1>(count, body);
  }
  body(IntConstant<Max>());
}

// A strip is a section of a row that fits in registers. for_each_strip calls body(IntConstant<vector
// count>(), offset) for each strip.
constexpr int kStripVectors = 13;

template <class Body>
MINENT_INLINE void for_each_strip(int dimension, const Body& body) {
  const int vector_count = count_vectors(dimension);
  for (int first = 0; first < vector_count; first += kStripVectors) {
    dispatch_count<kStripVectors>(vector_count - first,
                                  [&](auto length) { body(length, Index{first} * kLanes); });
  }
}

// The shuffle indices into (a, b) for the reduction step that combines `SumCount` vectors into one. The first
// two steps stay within groups of four lanes, where shuffles are cheap.
template <int SumCount, bool Second>
struct FoldLanes {
  static constexpr unsigned get(unsigned lane, unsigned size) {
    constexpr unsigned step = SumCount / 2;
    if (SumCount <= 4) return (lane & ~3U) + 2 * (lane & 1) + Second + ((lane & 2) ? size : 0);
    return (Second ? lane ^ step : lane) + ((lane & step) ? size : 0);
  }
};

template <int SumCount, bool Second>
MINENT_INLINE Floats select_lanes(Floats a, Floats b) {
  return xsimd::shuffle(a, b, xsimd::make_batch_constant<std::uint32_t, FoldLanes<SumCount, Second>, Arch>());
}

// Lane k of the result is the sum of all lanes of vectors[k], computed by a fused transpose and add.
template <int SumCount = kLanes>
MINENT_INLINE Floats reduce_vectors(const Floats* vectors) {
  if constexpr (SumCount == 1) {
    return vectors[0];
  } else {
    const Floats a = reduce_vectors<SumCount / 2>(vectors);
    const Floats b = reduce_vectors<SumCount / 2>(vectors + SumCount / 2);
    return select_lanes<SumCount, false>(a, b) + select_lanes<SumCount, true>(a, b);
  }
}

// Returns e^x for |x| <= 87, with a relative error of 4e-6: e^x = 2^n * 2^f, where a minimax polynomial
// approximates 2^f for |f| <= 1/2.
MINENT_INLINE Floats compute_bounded_exp(Floats x) {
  // Adding 1.5 * 2^23 leaves the nearest integer in the low mantissa bits.
  const Floats rounding_offset(12582912.0F);
  const Floats log2e(1.44269504F);
  const Floats n = fma(x, log2e, rounding_offset);
  const Floats f = fma(x, log2e, rounding_offset - n);
  const Floats f2 = f * f;
  const Floats high = fma(f2, Floats(0.00957010F), fma(f, Floats(0.05591786F), Floats(0.24024745F)));
  const Floats power = fma(f2, high, fma(f, Floats(0.69312181F), Floats(0.99999926F)));
  return from_bits(to_bits(power) + (to_bits(n) << 23));
}

}  // namespace
}  // namespace minent::kernels
