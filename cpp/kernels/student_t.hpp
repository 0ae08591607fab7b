// t-SNE's similarity w = u^dof, where u = 1 / (1 + s / dof) at a squared distance s.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

// Cauchy is the default case, dof = 1, which needs no exponentiation.
template <bool Cauchy>
struct StudentTKernel {
  Floats dof;

  // Returns 1 / u, given the coordinate differences.
  template <int Dimensions>
  MINENT_INLINE Floats compute_inverse_u(const Floats* differences) const {
    Floats sum(Cauchy ? 1.0F : 0.0F);
    MINENT_UNROLL
    for (int d = 0; d < Dimensions; ++d) sum = fma(differences[d], differences[d], sum);
    return Cauchy ? sum : sum / dof + Floats(1.0F);
  }
  MINENT_INLINE Floats compute_negative_log_similarity(Floats inverse_u) const {
    return dof * log(inverse_u);
  }
  MINENT_INLINE Floats compute_similarity(Floats inverse_u, Floats u) const {
    return Cauchy ? u : compute_bounded_exp(-min(compute_negative_log_similarity(inverse_u), Floats(60.0F)));
  }
};

template <class Body>
MINENT_INLINE auto dispatch_student_t(float dof, const Body& body) {
  return dof == 1 ? body(StudentTKernel<true>{Floats(dof)}) : body(StudentTKernel<false>{Floats(dof)});
}

}  // namespace
}  // namespace minent::kernels
