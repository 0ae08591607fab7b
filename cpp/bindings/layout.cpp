#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"
#include "layout/annealing.hpp"
#include "layout/baskets.hpp"

namespace minent::bindings {
namespace {

using SearchArrays = std::tuple<Array<double>, Array<double>, Array<Index>, Array<Index>>;

layout::SlotDistances make_slot_distances(const Array<double>& rows, std::string_view metric) {
  return {as_matrix(rows), metric == "euclidean"   ? layout::Geometry::kEuclidean
                           : metric == "manhattan" ? layout::Geometry::kManhattan
                                                   : layout::Geometry::kMatrix};
}

layout::SearchConfig make_search_config(const SearchArrays& arrays, double time_limit, std::uint64_t seed) {
  const auto& [item_terms, slot_terms, initial_slots, movable_items] = arrays;
  return {as_matrix(item_terms),
          as_matrix(slot_terms),
          as_span(initial_slots),
          as_span(movable_items),
          time_limit,
          seed};
}

}  // namespace

void bind_layout(py::module_& module) {
  module.def(
      "assign_dense",
      [](const Array<float>& flows, const Array<float>& distances, const SearchArrays& arrays,
         double time_limit, std::uint64_t seed, int thread_count) {
        const kernels::KernelTable& kernel_table = kernels::select_kernels();
        return to_array(run_without_gil(thread_count, [&](ThreadPool& pool) {
          return layout::assign_dense(kernel_table, as_matrix(flows), as_matrix(distances),
                                      make_search_config(arrays, time_limit, seed), pool);
        }));
      },
      "flows"_a, "distances"_a, "config"_a, "time_limit"_a, "seed"_a, "thread_count"_a,
      "`config` is (item_terms, slot_terms, initial_slots, movable_items).");

  module.def(
      "assign_sparse",
      [](const SparseArrays& flows, const Array<double>& slots, std::string_view metric,
         const Array<std::int32_t>& neighbor_slots, const SearchArrays& arrays, double time_limit,
         std::uint64_t seed, int thread_count) {
        return to_array(run_without_gil(thread_count, [&](ThreadPool& pool) {
          return layout::assign_sparse(as_view(flows), make_slot_distances(slots, metric),
                                       as_matrix(neighbor_slots),
                                       make_search_config(arrays, time_limit, seed), pool);
        }));
      },
      "flows"_a, "slots"_a, "metric"_a, "neighbor_slots"_a, "config"_a, "time_limit"_a, "seed"_a,
      "thread_count"_a);

  module.def(
      "find_strongest_flows",
      [](const SparseArrays& baskets, const SparseArrays& item_baskets, Index neighbor_count,
         int thread_count) {
        Array<std::int32_t> neighbors({as_view(item_baskets).get_row_count(), neighbor_count});
        Array<float> weights({as_view(item_baskets).get_row_count(), neighbor_count});
        run_without_gil(thread_count, [&](ThreadPool& pool) {
          layout::find_strongest_flows(as_view(baskets), as_view(item_baskets), as_writable_matrix(neighbors),
                                       as_writable_matrix(weights), pool);
        });
        return std::tuple(neighbors, weights);
      },
      "baskets"_a, "item_baskets"_a, "neighbor_count"_a, "thread_count"_a);

  module.def(
      "sum_pair_distances",
      [](const SparseArrays& baskets, const Array<double>& slots, std::string_view metric, int thread_count) {
        return run_without_gil(thread_count, [&](ThreadPool& pool) {
          return layout::sum_pair_distances(as_view(baskets), make_slot_distances(slots, metric), pool);
        });
      },
      "baskets"_a, "slots"_a, "metric"_a, "thread_count"_a);

  module.def(
      "sum_tour_lengths",
      [](const SparseArrays& baskets, const Array<double>& slots, std::string_view metric,
         const Array<double>& entrance_distances, int thread_count) {
        return run_without_gil(thread_count, [&](ThreadPool& pool) {
          return layout::sum_tour_lengths(as_view(baskets), make_slot_distances(slots, metric),
                                          as_span(entrance_distances), pool);
        });
      },
      "baskets"_a, "slots"_a, "metric"_a, "entrance_distances"_a, "thread_count"_a);
}

}  // namespace minent::bindings
