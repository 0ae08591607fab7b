#include <pybind11/stl.h>

#include <optional>

#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"
#include "neighbors/approximate.hpp"
#include "neighbors/byte_index.hpp"
#include "neighbors/self_join.hpp"

namespace minent::bindings {
namespace {

neighbors::Metric get_metric(bool cosine) {
  return cosine ? neighbors::Metric::kCosine : neighbors::Metric::kEuclidean;
}

template <class Search>
std::tuple<Array<std::int32_t>, Array<double>> run_search(Index query_count, Index k, int thread_count,
                                                          const Search& search) {
  Array<std::int32_t> rows({query_count, k});
  Array<double> distances({query_count, k});
  const neighbors::NeighborResult out{as_writable_matrix(rows), as_writable_matrix(distances)};
  const kernels::KernelTable& kernel_table = kernels::select_kernels();
  if (query_count > 0 && k > 0)
    run_without_gil(thread_count, [&](ThreadPool& pool) { search(kernel_table, out, pool); });
  return {rows, distances};
}

template <class T>
void bind_scalar_type(py::module_& module, py::class_<neighbors::NeighborIndex>& index_class) {
  module.def(
      "search_self_join",
      [](const Array<T>& points, Index k, bool cosine, bool approximate, int thread_count) {
        check_argument(k < points.shape(0), "k must be less than the number of points");
        return run_search(
            points.shape(0), k, thread_count, [&](auto& kernel_table, auto& out, ThreadPool& pool) {
              neighbors::SelfJoin search(
                  kernel_table, neighbors::Points(as_matrix(points), get_metric(cosine), pool), k, pool);
              approximate ? neighbors::join_candidate_blocks(search, pool) : search.join_all_blocks(pool);
              search.write_result(out, pool);
            });
      },
      "points"_a.noconvert(), "k"_a, "cosine"_a, "approximate"_a, "thread_count"_a);

  index_class.def(
      py::init(
          [](const Array<T>& points, const std::optional<Array<Index>>& rows, bool cosine, int thread_count) {
            auto selected_rows = rows ? std::vector<neighbors::Row>(rows->data(), rows->data() + rows->size())
                                      : neighbors::make_row_range(points.shape(0));
            check_argument(!selected_rows.empty(), "points must contain at least one row to index");
            return run_without_gil(thread_count, [&](ThreadPool& pool) {
              return neighbors::NeighborIndex(neighbors::Points(as_matrix(points), get_metric(cosine), pool),
                                              std::move(selected_rows), false, pool);
            });
          }),
      "points"_a.noconvert(), "rows"_a, "cosine"_a, "thread_count"_a, py::keep_alive<1, 2>());

  index_class.def(
      "find_neighbors",
      [](const neighbors::NeighborIndex& self, const Array<T>& queries, Index k, Index begin, Index end,
         int thread_count) {
        check_argument(begin >= 0 && end <= self.get_quantized_points().size() && k <= end - begin,
                       "the range [begin, end) must lie within the index and contain at least k points");
        return run_search(
            queries.shape(0), k, thread_count, [&](auto& kernel_table, auto& out, ThreadPool& pool) {
              self.find_neighbors(kernel_table,
                                  neighbors::Points(as_matrix(queries), self.get_points().get_metric(), pool),
                                  begin, end, out, pool);
            });
      },
      "queries"_a.noconvert(), "k"_a, "begin"_a, "end"_a, "thread_count"_a,
      "`queries` must have the same dtype and dimension as the indexed points.");
}

}  // namespace

void bind_neighbors(py::module_& module) {
  py::class_<neighbors::NeighborIndex> index_class(module, "NeighborIndex");
  bind_scalar_type<float>(module, index_class);
  bind_scalar_type<double>(module, index_class);

  py::class_<neighbors::ByteIndex>(module, "ByteIndex")
      .def(py::init([](const Array<float>& points, bool cosine, int thread_count) {
             check_argument(points.shape(0) > 0, "points must contain at least one row to index");
             return run_without_gil(thread_count, [&](ThreadPool& pool) {
               return neighbors::ByteIndex(neighbors::Points(as_matrix(points), get_metric(cosine), pool),
                                           pool);
             });
           }),
           "points"_a.noconvert(), "cosine"_a, "thread_count"_a, py::keep_alive<1, 2>())
      .def(
          "find_neighbors",
          [](const neighbors::ByteIndex& self, const Array<float>& query, Index k, Index begin, Index end,
             int thread_count) {
            check_argument(query.size() == self.get_points().get_dimension(),
                           "query must have the same dimension as the indexed points");
            check_argument(begin >= 0 && end <= self.get_points().size() && k <= end - begin,
                           "the range [begin, end) must lie within the index and contain at least k points");
            const Matrix<const float> row{query.data(), 1, query.size()};
            return run_search(1, k, thread_count, [&](auto& kernel_table, auto& out, ThreadPool& pool) {
              self.find_neighbors(kernel_table, neighbors::Points(row, self.get_points().get_metric(), pool),
                                  begin, end, out, pool);
            });
          },
          "query"_a, "k"_a, "begin"_a, "end"_a, "thread_count"_a);
}

}  // namespace minent::bindings
