// A sparse matrix times a dense one, whose rows are padded to whole cache lines.
#pragma once

#include "base/sparse.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"

namespace minent::topic_models {

inline void multiply_sparse(const kernels::KernelTable& kernels, const SparseView& sparse,
                            Matrix<const float> dense, Matrix<float> out, ThreadPool& pool) {
  constexpr Index kMinParallelWork = Index{1} << 22, kTaskCount = 256;
  const bool is_small = sparse.values.size * dense.column_count < kMinParallelWork;
  pool.run_ranges(sparse.get_row_count(), sparse.get_row_count() / (is_small ? 1 : kTaskCount) + 1,
                  [&](Index begin, Index end, int) {
                    for (Index row_index = begin; row_index < end; ++row_index) {
                      const auto row = sparse.get_row(row_index);
                      kernels.sum_rows(row.data, sparse.values.data + sparse.starts[row_index], row.size,
                                       dense.data, dense.column_count, out[row_index]);
                    }
                  });
}

}  // namespace minent::topic_models
