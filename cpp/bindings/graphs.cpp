#include <pybind11/stl.h>

#include "bindings/keys.hpp"
#include "graphs/walks.hpp"

namespace minent::bindings {

void bind_graphs(py::module_& module) {
  module.def(
      "generate_random_walks",
      [](const Array<Index>& starts, const Array<TokenId>& targets, const Array<double>& weights, double p,
         double q, Index length, Index walks_per_node, std::uint64_t seed, int thread_count) {
        const graphs::Graph graph{as_span(starts), as_span(targets), as_span(weights)};
        return to_arrays(run_without_gil(thread_count, [&](ThreadPool& pool) {
          return graphs::generate_random_walks(graph, {p, q, length, walks_per_node, seed}, pool);
        }));
      },
      "starts"_a, "targets"_a, "weights"_a, "p"_a, "q"_a, "length"_a, "walks_per_node"_a, "seed"_a,
      "thread_count"_a, "Returns token ids, walk offsets, an empty key list, and node counts.");
}

}  // namespace minent::bindings
