// The logistic loss that all four word2vec models share, and its derivative.
//
// An output row o with label y scores an input x as s = x.o. With z = -s for y = 1 and z = s for y = 0,
//
//     loss = ln(1 + e^z),        -d loss / d s = (2y - 1) * e^z / (1 + e^z) = g / learning_rate,
//
// and one step of gradient descent is x += g * o and o += g * x, each times its row's rate factor.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

// The z of an unused lane. 1 + e^z rounds to 1, so it adds no loss.
constexpr float kPaddingScore = -30.0F;
// z is clamped to this, which keeps e^z finite. The gradient is then at its maximum.
constexpr float kMaxScore = 80.0F;

// The stability rule. The kernels compute many steps g from scores that become stale as soon as the first is
// applied. A pair whose rows occur m and n times gets m * n equal steps, and their sum can overshoot. So the
// steps that share stale scores are scaled down until
//
//     sum over their terms of g^2 * (input's gain) * (output's gain) * max(1, z) <= kMaxStepNorm^2,
//
// where a row's gain is its rate factor times its occurrence count. Without max(1, z), the left side bounds
// the squared Frobenius norm of the matrix of each distinct pair's total step, and so every row's step
// relative to the other rows' norms. Overshooting raises the norms and with them z, so that factor shortens
// the steps until the norms stop growing.
constexpr float kMaxStepNorm = 0.35F;

// Returns one term of the sum above in each lane. `gains` is the product of the two gains.
MINENT_INLINE Floats compute_squared_norm_term(Floats g, Floats z, Floats gains) {
  return (g * g) * (gains * max(z, Floats(1.0F)));
}

// Scales the first `count` steps if `squared_norm`, the sum above, exceeds the limit.
MINENT_INLINE void limit_steps(float* steps, int count, float squared_norm) {
  if (squared_norm <= kMaxStepNorm * kMaxStepNorm) return;
  const Floats scale = Floats(kMaxStepNorm) / sqrt(Floats(squared_norm));
  for (int first = 0; first < count; first += kLanes)
    store_floats(steps + first, load_floats(steps + first) * scale);
}

// Accumulates a sum of logarithms as the product of their arguments, so it evaluates no logarithm. The
// product's exponent is moved to an integer after each multiplication, to prevent overflow.
class LogisticLoss {
 public:
  MINENT_INLINE explicit LogisticLoss(const TileState& state)
      : mantissa_(load_floats(state.mantissa)), exponent_(Ints::load_aligned(state.exponent)) {}

  // Adds ln(1 + e^z) to the loss and returns e^z / (1 + e^z).
  MINENT_INLINE Floats accumulate_loss(Floats z) {
    // The comparison gives NaN the maximum loss, so that invalid weights cannot go unnoticed.
    const Floats odds =
        compute_bounded_exp(select(z < Floats(kMaxScore), max(z, Floats(kPaddingScore)), Floats(kMaxScore)));
    const Floats total = odds + Floats(1.0F);
    const Ints product = to_bits(mantissa_ * total);
    exponent_ += (product >> 23) - Ints(127);
    mantissa_ = from_bits((product & Ints(0x007FFFFF)) | Ints(0x3F800000));
    return odds / total;
  }

  MINENT_INLINE void save_state(TileState& state) const {
    store_floats(state.mantissa, mantissa_);
    exponent_.store_aligned(state.exponent);
  }

 private:
  Floats mantissa_;
  Ints exponent_;
};

// Returns 1 - 2y in each lane k, where the label y is bit k of `label_bits`.
MINENT_INLINE Floats make_label_signs(std::uint32_t label_bits) {
  return select(make_lane_mask(label_bits), Floats(-1.0F), Floats(1.0F));
}

}  // namespace
}  // namespace minent::kernels
