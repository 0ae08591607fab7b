// The cost change of a quadratic assignment when two items swap slots.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

float sum_difference_products(const float* a, const float* b, const float* c, const float* d, Index size) {
  Floats even(0.0F), odd(0.0F);
  const auto accumulate_products = [&](Index index, Floats sum) {
    return fma(load_floats(a + index) - load_floats(b + index),
               load_floats(c + index) - load_floats(d + index), sum);
  };
  Index index = 0;
  for (; index + kLanes < size; index += 2 * Index{kLanes}) {
    even = accumulate_products(index, even);
    odd = accumulate_products(index + kLanes, odd);
  }
  return reduce_add(index < size ? accumulate_products(index, even) + odd : even + odd);
}

}  // namespace
}  // namespace minent::kernels
