#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"
#include "pmi/cooccurrence.hpp"
#include "pmi/fit.hpp"

namespace minent::bindings {

void bind_pmi(py::module_& module) {
  using kernels::Cell;
  PYBIND11_NUMPY_DTYPE(Cell, first, second, target, weight);

  module.def(
      "count_cells",
      [](const Array<TokenId>& ids, const Array<Index>& offsets, const Array<Index>& rows,
         const Array<Index>& counts, Index window, Index begin, Index end, Array<double> sums,
         int thread_count) -> py::array {
        const pmi::Cooccurrence source{
            {as_span(ids), as_span(offsets)}, as_span(rows), as_span(counts), window};
        const Span<double> out{sums.mutable_data(), sums.size()};
        return to_array(run_without_gil(
            thread_count, [&](ThreadPool& pool) { return pmi::count_cells(source, begin, end, out, pool); }));
      },
      "ids"_a, "offsets"_a, "rows"_a, "counts"_a, "window"_a, "begin"_a, "end"_a, "sums"_a.noconvert(),
      "thread_count"_a);

  module.def(
      "fit_cells",
      [](const py::array& cells, Array<float> rows, Index dimension, float log_total, float learning_rate,
         std::uint64_t seed, int thread_count) {
        const auto typed_cells = cells.cast<Array<Cell>>();
        const kernels::CellModel model{rows.mutable_data(), rows.shape(1) / 2, dimension, log_total,
                                       learning_rate};
        const kernels::KernelTable& kernel_table = kernels::select_kernels();
        return run_without_gil(thread_count, [&](ThreadPool& pool) {
          return pmi::fit_epoch(kernel_table, as_span(typed_cells), model, seed, pool);
        });
      },
      "cells"_a, "rows"_a.noconvert(), "dimension"_a, "log_total"_a, "learning_rate"_a, "seed"_a,
      "thread_count"_a);
}

}  // namespace minent::bindings
