#include "topic_models/inference.hpp"

#include "base/memory.hpp"

namespace minent::topic_models {

void refine_topic_weights(const kernels::KernelTable& kernels, const SparseView& counts,
                          Matrix<const float> table, const InferenceConfig& config, Matrix<float> weights,
                          Matrix<float> totals, ThreadPool& pool) {
  pool.run_ranges(counts.get_row_count(), 64, [&](Index begin, Index end, int worker) {
    AlignedVector<float> scratch(table.column_count);
    for (Index row_index = begin; row_index < end; ++row_index) {
      const Index first = counts.starts[row_index];
      const kernels::TopicRow row{counts.columns.data + first,
                                  counts.values.data + first,
                                  counts.starts[row_index + 1] - first,
                                  table.data,
                                  table.column_count,
                                  config.topic_count,
                                  config.prior,
                                  config.variational,
                                  weights[row_index],
                                  totals[row_index],
                                  scratch.data()};
      for (int step = 0; step < config.max_steps; ++step) {
        if (kernels.refine_topics(row) < config.tolerance * static_cast<float>(config.topic_count)) break;
        if (row.count * row.topic_count > 1 << 20) pool.throw_if_cancelled(worker);
      }
    }
  });
}

}  // namespace minent::topic_models
