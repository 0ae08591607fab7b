// One pass of EM (pLSA) or variational inference (LDA) over the rows of a count matrix.
#pragma once

#include "base/sparse.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"

namespace minent::topic_models {

struct InferenceConfig {
  Index topic_count;
  float prior;
  bool variational;
  int max_steps;
  float tolerance;  // on the mean change of a row's totals
};

// For each row, alternates two updates. `totals` becomes the prior plus the expected topic counts under
// `weights`. `weights` then becomes `totals` (pLSA) or exp(digamma(totals)) (LDA). `table` holds the topic
// weights of the columns. The matrices must be zero-padded to whole cache lines, and counts.values must be
// followed by kMaxLanes readable values.
void refine_topic_weights(const kernels::KernelTable& kernels, const SparseView& counts,
                          Matrix<const float> table, const InferenceConfig& config, Matrix<float> weights,
                          Matrix<float> totals, ThreadPool& pool);

}  // namespace minent::topic_models
