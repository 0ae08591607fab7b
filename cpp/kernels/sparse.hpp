// One row of the product of a sparse matrix and a dense one.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

void sum_rows(const std::int32_t* columns, const float* weights, Index count, const float* table, Index width,
              float* out) {
  for_each_strip(static_cast<int>(width), [&](auto length, Index offset) {
    Floats sums[decltype(length)::value];
    MINENT_UNROLL
    for (Floats& sum : sums) sum = Floats(0.0F);
    for (Index i = 0; i < count; ++i) {
      const float* const row = offset_pointer(table, columns[i] * width + offset);
      MINENT_UNROLL
      for (int v = 0; v < length.value; ++v)
        sums[v] = fma(Floats(weights[i]), load_floats(row + v * kLanes), sums[v]);
    }
    MINENT_UNROLL
    for (int v = 0; v < length.value; ++v) store_floats(out + offset + v * kLanes, sums[v]);
  });
}

}  // namespace
}  // namespace minent::kernels
