// Selects the smallest of a few hundred integers, without branching on individual values.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

MINENT_INLINE int count_values_below(const std::int32_t* values, int count, std::int32_t bound) {
  Ints match_count(0);
  for (int i = 0; i < count; i += kLanes) {
    match_count += select(Ints::load_unaligned(values + i) < Ints(bound), Ints(1), Ints(0));
  }
  return reduce_add(match_count);
}

int extract_smallest(std::int32_t* values, int count, int requested_count, std::int32_t limit,
                     std::uint16_t* indices) {
  // Bisection invariant: fewer than requested_count values are below `low`, and match_count are below `high`.
  std::int32_t low = 0, high = limit;
  for (int match_count = count_values_below(values, count, high);
       match_count > requested_count + requested_count / 8 && high - low > 1;) {
    // The initial limit is usually far too high, so divide it by 8 instead of 2 while `low` is 0.
    const std::int32_t middle = low + 1 + ((high - low - 2) >> (low == 0 ? 3 : 1));
    const int below_bound = count_values_below(values, count, middle);
    const bool has_enough = below_bound >= requested_count;
    low = has_enough ? low : middle;
    high = has_enough ? middle : high;
    match_count = has_enough ? below_bound : match_count;
  }

  int extracted_count = 0;
  for (int first = 0; first < count; first += kPanelSize) {
    std::uint64_t bits = 0;
    MINENT_UNROLL
    for (int i = 0; i < kPanelSize; i += kLanes) {
      const Ints batch = Ints::load_unaligned(values + first + i);
      const auto below_bound = batch < Ints(high);
      bits |= xsimd::batch_bool_cast<float>(below_bound).mask() << i;
      select(below_bound, Ints(INT32_MAX), batch).store_unaligned(values + first + i);
    }
    for (; bits != 0; bits &= bits - 1)
      indices[extracted_count++] = static_cast<std::uint16_t>(first + find_lowest_bit(bits));
  }
  return extracted_count;
}

}  // namespace
}  // namespace minent::kernels
