// Random number generation that is identical on every platform, unlike the distributions of <random>.
#pragma once

#include <array>
#include <cstdint>

#include "base/views.hpp"

namespace minent {

// SplitMix64 (Steele, Lea and Flood, 2014).
class Random {
 public:
  // Each (seed, stream) pair is hashed to an independent starting state in the generator's single cycle.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(mix_bits(mix_bits(seed) + stream)) {}

  std::uint64_t draw_uint64() { return mix_bits(state_ += 0x9E3779B97F4A7C15ULL); }
  std::uint32_t draw_uint32() { return static_cast<std::uint32_t>(draw_uint64() >> 32); }
  std::uint32_t draw_integer(std::uint32_t bound) {
    return static_cast<std::uint32_t>((std::uint64_t{draw_uint32()} * bound) >> 32);
  }

  double draw_uniform() { return static_cast<double>(draw_uint64() >> 11) * 0x1p-53; }  // in [0, 1)

  static std::uint64_t mix_bits(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
    return x ^ (x >> 31);
  }

 private:
  std::uint64_t state_;
};

// Returns the threshold t for which `draw_uint32() <= t` has the given probability, to within 2^-32.
inline std::uint32_t compute_probability_threshold(double probability) {
  return probability >= 1 ? UINT32_MAX : static_cast<std::uint32_t>(probability * 4294967296.0);
}

// A pseudorandom permutation of [0, size) that is computed on demand, so shuffling needs no serial stage.
// Each round is a bijection on b-bit integers. A result of `size` or more is permuted again until it is in
// range (cycle walking).
class Permutation {
 public:
  Permutation(Index size, Random random) : size_(size) {
    int bit_count = 2;
    while ((Index{1} << bit_count) < size) ++bit_count;
    mask_ = (std::uint64_t{1} << bit_count) - 1;
    shift_ = bit_count / 2;
    for (auto& key : keys_) key = random.draw_uint64();
  }

  Index operator[](Index position) const {
    auto x = static_cast<std::uint64_t>(position);
    do {
      for (const std::uint64_t key : keys_) {
        x = (x * (key | 1) + (key >> 24)) & mask_;
        x ^= x >> shift_;
      }
    } while (static_cast<Index>(x) >= size_);
    return static_cast<Index>(x);
  }

 private:
  Index size_;
  std::uint64_t mask_ = 0;
  int shift_ = 0;
  std::array<std::uint64_t, 4> keys_{};
};

}  // namespace minent
