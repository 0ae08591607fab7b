#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"

namespace minent::bindings {
namespace {

Array<double> compute_expected_logs(const Array<double>& p, const Array<double>& p_totals,
                                    const Array<double>& q, const Array<double>& q_totals, bool relative) {
  const Index row_count = p_totals.size(), outcome_count = row_count > 0 ? p.size() / row_count : 0;
  Array<double> result(std::vector<py::ssize_t>(p_totals.shape(), p_totals.shape() + p_totals.ndim()));
  double* const out = result.mutable_data();
  const auto sum_expected_logs = kernels::select_kernels().sum_expected_logs;
  run_without_gil(1, [&](ThreadPool&) {
    for (Index row = 0; row < row_count; ++row) {
      out[row] =
          sum_expected_logs({p.data() + row * outcome_count, p_totals.data()[row]},
                            {q.data() + row * outcome_count, q_totals.data()[row]}, outcome_count, relative);
    }
  });
  return result;
}

}  // namespace

void bind_info(py::module_& module) {
  module.def("sum_expected_logs", compute_expected_logs, "p"_a, "p_totals"_a, "q"_a, "q_totals"_a,
             "relative"_a,
             "Along the last axis, sum p ln q, or sum p ln(q / p), with each row divided by its total.");
}

}  // namespace minent::bindings
