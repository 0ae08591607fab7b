#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"
#include "topic_models/inference.hpp"
#include "topic_models/sparse_product.hpp"

namespace minent::bindings {

void bind_topic_models(py::module_& module) {
  module.def(
      "refine_topics",
      [](const SparseArrays& counts, const Array<float>& table, Array<float> weights, Array<float> totals,
         Index topic_count, float prior, bool variational, int max_steps, float tolerance, int thread_count) {
        const kernels::KernelTable& kernel_table = kernels::select_kernels();
        run_without_gil(thread_count, [&](ThreadPool& pool) {
          topic_models::refine_topic_weights(kernel_table, as_view(counts), as_matrix(table),
                                             {topic_count, prior, variational, max_steps, tolerance},
                                             as_writable_matrix(weights), as_writable_matrix(totals), pool);
        });
      },
      "counts"_a, "table"_a, "weights"_a.noconvert(), "totals"_a.noconvert(), "topic_count"_a, "prior"_a,
      "variational"_a, "max_steps"_a, "tolerance"_a, "thread_count"_a);
  module.def(
      "multiply_sparse",
      [](const SparseArrays& sparse, const Array<float>& dense, Array<float> out, int thread_count) {
        const kernels::KernelTable& kernel_table = kernels::select_kernels();
        run_without_gil(thread_count, [&](ThreadPool& pool) {
          topic_models::multiply_sparse(kernel_table, as_view(sparse), as_matrix(dense),
                                        as_writable_matrix(out), pool);
        });
      },
      "sparse"_a, "dense"_a, "out"_a.noconvert(), "thread_count"_a);
}

}  // namespace minent::bindings
