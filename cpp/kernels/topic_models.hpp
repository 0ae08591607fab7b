// The update that pLSA and LDA share.
//
// A row with weights a co-occurs c times with each row b of a table. Topic k has the responsibility a_k b_k /
// (a.b) for each co-occurrence, so its expected count is a_k * sum of c b_k / (a.b). The same sum applies to
// a document over its words, and to a word over its documents.
#pragma once

#include "kernels/simd.hpp"

namespace minent::kernels {
namespace {

constexpr float kMinWeight = 1e-15F;  // avoids slow subnormal products

// Returns exp(digamma(x)), using four steps of the recurrence and then the asymptotic series in y = x + 3.5.
MINENT_INLINE Floats compute_exp_digamma(Floats x) {
  const Floats one(1.0F), y = x + Floats(3.5F), inverse = one / y;
  const Floats outer = x * (x + Floats(3.0F)), inner = outer + Floats(2.0F);
  const Floats recurrence_sum = (x + x + Floats(3.0F)) * (one / outer + one / inner);
  const Floats series = fma(inverse, fnma(inverse * inverse, Floats(37.0F / 5760), Floats(1.0F / 24)), y);
  return series * compute_bounded_exp(-min(recurrence_sum, Floats(60.0F)));
}

void sum_responsibilities(const TopicRow& row, float* sums) {
  const Index topic_count = row.topic_count;
  for (Index k = 0; k < topic_count; k += kLanes) store_floats(sums + k, Floats(0.0F));
  for (Index first = 0; first < row.count; first += kLanes) {
    const float* table_rows[kLanes];
    alignas(64) float count_ratios[kLanes];
    Floats products[kLanes];
    MINENT_UNROLL
    for (int j = 0; j < kLanes; ++j) {
      const Index index = compute_minimum(first + j, row.count - 1);
      table_rows[j] = row.table + row.columns[index] * row.width;
      products[j] = Floats(0.0F);
    }
    for (Index k = 0; k < topic_count; k += kLanes) {
      const Floats a = load_floats(row.weights + k);
      MINENT_UNROLL
      for (int j = 0; j < kLanes; ++j) products[j] = fma(a, load_floats(table_rows[j] + k), products[j]);
    }
    const Mask valid_lanes = make_lane_mask((1U << compute_minimum<Index>(row.count - first, kLanes)) - 1);
    store_floats(count_ratios, select(valid_lanes, load_floats(row.counts + first) / reduce_vectors(products),
                                      Floats(0.0F)));
    for (Index k = 0; k < topic_count; k += kLanes) {
      Floats partial_sums[2] = {load_floats(sums + k), Floats(0.0F)};
      MINENT_UNROLL
      for (int j = 0; j < kLanes; ++j)
        partial_sums[j % 2] =
            fma(Floats(count_ratios[j]), load_floats(table_rows[j] + k), partial_sums[j % 2]);
      store_floats(sums + k, partial_sums[0] + partial_sums[1]);
    }
  }
}

float refine_topics(const TopicRow& row) {
  sum_responsibilities(row, row.scratch);
  Floats change(0.0F);
  for (Index k = 0; k < row.topic_count; k += kLanes) {
    const Mask active_lanes = make_lane_mask((1U << compute_minimum<Index>(row.topic_count - k, kLanes)) - 1);
    const Floats total = fma(load_floats(row.weights + k), load_floats(row.scratch + k), Floats(row.prior));
    const Floats masked_total = select(active_lanes, total, Floats(0.0F));
    change += abs(masked_total - load_floats(row.totals + k));
    store_floats(row.totals + k, masked_total);
    const Floats weight = max(row.variational ? compute_exp_digamma(total) : total, Floats(kMinWeight));
    store_floats(row.weights + k, select(active_lanes, weight, Floats(0.0F)));
  }
  return reduce_add(change);
}

}  // namespace
}  // namespace minent::kernels
