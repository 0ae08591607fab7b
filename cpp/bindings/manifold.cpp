#include <pybind11/stl.h>

#include <optional>

#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"
#include "manifold/barnes_hut.hpp"
#include "manifold/exact.hpp"
#include "manifold/gradient_descent.hpp"
#include "manifold/placement.hpp"

namespace minent::bindings {
namespace {

using Columns = Array<std::int32_t>;

auto calibrate_affinities(const Array<double>& distances, const Array<double>& perplexities,
                          int thread_count) {
  const kernels::KernelTable& kernel_table = kernels::select_kernels();
  Array<float> p({distances.shape(0), distances.shape(1)});
  const Matrix<float> out = as_writable_matrix(p);
  auto sigmas = run_without_gil(thread_count, [&](ThreadPool& pool) {
    return manifold::calibrate_rows(kernel_table, as_matrix(distances), as_span(perplexities), out, pool);
  });
  return std::tuple(p, to_array(std::move(sigmas)));
}

auto compute_joint_affinities(const Columns& neighbors, const Array<float>& p, int thread_count) {
  manifold::SparseMatrix joint = run_without_gil(thread_count, [&](ThreadPool& pool) {
    return manifold::symmetrize_affinities(as_matrix(neighbors), as_matrix(p), pool);
  });
  return std::tuple(to_array(std::move(joint.starts)), to_array(std::move(joint.columns)),
                    to_array(std::move(joint.values)));
}

std::unique_ptr<manifold::Objective> make_objective(const Array<Index>& starts, const Columns& columns,
                                                    const Array<float>& values, int dimension_count,
                                                    float dof, std::optional<float> angle, int thread_count) {
  const kernels::KernelTable& kernel_table = kernels::select_kernels();
  const SparseView p{as_span(starts), as_span(columns), as_span(values)};
  if (!angle) return std::make_unique<manifold::ExactObjective>(kernel_table, p, dimension_count, dof);
  return run_without_gil(thread_count, [&](ThreadPool& pool) {
    return std::make_unique<manifold::BarnesHutObjective>(kernel_table, p, dimension_count, dof, *angle,
                                                          pool);
  });
}

double run_stage(manifold::Objective& objective, Array<float> embedding, Array<float> velocity,
                 Array<float> gains, Index step_count, float exaggeration, float learning_rate,
                 float momentum, int thread_count) {
  const manifold::DescentState state{as_writable_matrix(embedding), as_writable_matrix(velocity),
                                     as_writable_matrix(gains)};
  return run_without_gil(thread_count, [&](ThreadPool& pool) {
    return manifold::run_gradient_descent(objective, state,
                                          {step_count, exaggeration, learning_rate, momentum}, pool);
  });
}

template <class Write>
Array<float> fill_output_matrix(Index row_count, Index column_count, int thread_count, const Write& write) {
  Array<float> result({row_count, column_count});
  const Matrix<float> out = as_writable_matrix(result);
  run_without_gil(thread_count, [&](ThreadPool& pool) { write(out, pool); });
  return result;
}

}  // namespace

void bind_manifold(py::module_& module) {
  module.def("calibrate_affinities", calibrate_affinities, "distances"_a, "perplexities"_a, "thread_count"_a,
             "Returns p(j|i) and the sigmas.");
  module.def("symmetrize_affinities", compute_joint_affinities, "neighbors"_a, "p"_a, "thread_count"_a,
             "Returns CSR row offsets, column indices and values.");
  module.def(
      "place_points",
      [](const Array<float>& embedding, const Columns& neighbors, const Array<float>& p, float dof,
         float angle, int thread_count) {
        return fill_output_matrix(p.shape(0), embedding.shape(1), thread_count,
                                  [&](Matrix<float> out, ThreadPool& pool) {
                                    manifold::place_points(as_matrix(embedding), as_matrix(neighbors),
                                                           as_matrix(p), dof, angle, out, pool);
                                  });
      },
      "embedding"_a, "neighbors"_a, "p"_a, "dof"_a, "angle"_a, "thread_count"_a);

  py::class_<manifold::Objective>(module, "Objective",
                                  "angle=None selects the exact method, and dof=0 selects SNE.")
      .def(py::init(&make_objective), "starts"_a.noconvert(), "columns"_a.noconvert(), "values"_a.noconvert(),
           "dimension_count"_a, "dof"_a, "angle"_a, "thread_count"_a, py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>(), py::keep_alive<1, 4>())
      .def("run_gradient_descent", run_stage, "embedding"_a.noconvert(), "velocity"_a.noconvert(),
           "gains"_a.noconvert(), "step_count"_a, "exaggeration"_a, "learning_rate"_a, "momentum"_a,
           "thread_count"_a)
      .def(
          "compute_cross_entropy",
          [](manifold::Objective& self, const Array<float>& embedding, int thread_count) {
            return run_without_gil(thread_count, [&](ThreadPool& pool) {
              return manifold::compute_cross_entropy(self, as_matrix(embedding), pool);
            });
          },
          "embedding"_a, "thread_count"_a)
      .def(
          "compute_gradient",
          [](manifold::Objective& self, const Array<float>& embedding, int thread_count) {
            return fill_output_matrix(embedding.shape(0), embedding.shape(1), thread_count,
                                      [&](Matrix<float> out, ThreadPool& pool) {
                                        manifold::write_gradient(self, as_matrix(embedding), out, pool);
                                      });
          },
          "embedding"_a, "thread_count"_a);
}

}  // namespace minent::bindings
