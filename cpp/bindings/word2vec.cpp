#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <array>
#include <cstring>

#include "base/memory.hpp"
#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"
#include "word2vec/trainer.hpp"

namespace minent::bindings {
namespace {

using Matrices = std::array<Array<float>, 4>;

std::unique_ptr<word2vec::Trainer> make_trainer(
    const Array<Index>& rows, const Array<Index>& counts, const Array<double>& keep_probabilities,
    const Array<double>& noise_weights, const Array<word2vec::Link>& tree, const Array<bool>& frozen_inputs,
    const Array<bool>& frozen_outputs, const Array<std::uint8_t>& rate_classes,
    const Array<float>& input_rate_factors, const Array<float>& output_rate_factors, int dimension,
    bool skipgram, bool cbow_mean, int window, bool shrink_windows, int negative, bool exclude_target,
    std::string_view context, bool euclidean, float min_error, Index token_count, int thread_count) {
  const kernels::KernelTable& kernel_table = kernels::select_kernels();
  const word2vec::ContextMode context_mode = context == "before"      ? word2vec::ContextMode::kPreceding
                                             : context == "any order" ? word2vec::ContextMode::kShuffled
                                                                      : word2vec::ContextMode::kSymmetric;
  const GilRelease release;
  return std::make_unique<word2vec::Trainer>(
      kernel_table,
      word2vec::Vocabulary{as_span(rows), as_span(counts), as_span(keep_probabilities),
                           as_span(noise_weights), as_span(tree), as_span(frozen_inputs),
                           as_span(frozen_outputs), as_span(rate_classes), as_span(input_rate_factors),
                           as_span(output_rate_factors)},
      word2vec::TrainingConfig{dimension, skipgram, cbow_mean, window, shrink_windows, negative,
                               exclude_target, context_mode, euclidean, min_error},
      token_count, thread_count);
}

word2vec::Weights as_weights(Matrices& matrices) {
  return {as_writable_matrix(matrices[0]), as_writable_matrix(matrices[1]), as_writable_matrix(matrices[2]),
          as_writable_matrix(matrices[3])};
}

word2vec::LossStatistics train_epoch(const word2vec::Trainer& trainer, const Array<TokenId>& ids,
                                     const Array<Index>& offsets, const Array<Index>& tag_starts,
                                     const Array<Index>& tag_rows, Matrices matrices,
                                     double start_learning_rate, double end_learning_rate, std::uint64_t seed,
                                     const std::function<void(double, double)>& report_progress,
                                     Index shard_index, Index shard_count, bool virtual_cores) {
  const word2vec::Weights weights = as_weights(matrices);
  const GilRelease release;
  ThreadPool pool = release.create_pool(trainer.get_thread_count());
  return trainer.train_epoch(
      {as_span(ids), as_span(offsets)}, {as_span(tag_starts), as_span(tag_rows)}, weights,
      {start_learning_rate, end_learning_rate, seed, shard_index, shard_count, virtual_cores}, pool,
      [&](double completed_fraction, double loss) {
        release.call_with_gil([&] { report_progress(completed_fraction, loss); });
      });
}

void infer_documents(const word2vec::Trainer& trainer, const Array<TokenId>& ids, const Array<Index>& offsets,
                     Matrices matrices, double start_learning_rate, double end_learning_rate,
                     std::uint64_t seed, int epoch_count, int thread_count) {
  const word2vec::Weights weights = as_weights(matrices);
  run_without_gil(thread_count, [&](ThreadPool& pool) {
    trainer.infer_documents({as_span(ids), as_span(offsets)}, weights,
                            {start_learning_rate, end_learning_rate, seed}, epoch_count, pool);
  });
}

}  // namespace

void bind_word2vec(py::module_& module) {
  module.def(
      "build_huffman_tree",
      [](const Array<Index>& counts) {
        check_argument(counts.size() > 0, "counts must contain at least one word");
        return to_array(word2vec::build_huffman_tree(as_span(counts)));
      },
      "counts"_a);

  module.def(
      "extend_huffman_tree",
      [](const Array<word2vec::Link>& tree, const Array<Index>& counts) {
        check_argument(2 * counts.size() > tree.size() + 1, "counts must contain more words than the tree");
        return to_array(word2vec::extend_huffman_tree(as_span(tree), as_span(counts)));
      },
      "tree"_a, "counts"_a);

  module.def(
      "compute_node_counts",
      [](const Array<word2vec::Link>& tree, const Array<Index>& counts) {
        return to_array(word2vec::compute_node_counts(as_span(tree), as_span(counts)));
      },
      "tree"_a, "counts"_a);

  module.def(
      "remove_padding",
      [](Array<float> padded, Index column_count) {
        const Matrix<float> rows = as_writable_matrix(padded);
        for (Index row = 0; row < rows.row_count; ++row)
          std::memmove(rows.data + row * column_count, rows[row], column_count * sizeof(float));
      },
      "padded"_a.noconvert(), "columns"_a, "Makes the rows contiguous in place, while holding the GIL.");

  module.def("release_free_memory", release_free_memory, "Returns freed heap pages to the system.");

  py::class_<word2vec::LossStatistics>(module, "LossStatistics")
      .def_readonly("loss", &word2vec::LossStatistics::loss)
      .def_readonly("prediction_count", &word2vec::LossStatistics::prediction_count)
      .def_readonly("loss_term_count", &word2vec::LossStatistics::loss_term_count)
      .def_readonly("center_count", &word2vec::LossStatistics::center_count)
      .def_readonly("worker_count", &word2vec::LossStatistics::worker_count);

  py::class_<word2vec::Trainer>(module, "Trainer")
      .def(py::init(&make_trainer), "rows"_a, "counts"_a, "keep_probabilities"_a, "noise_weights"_a, "tree"_a,
           "frozen_inputs"_a, "frozen_outputs"_a, "rate_classes"_a, "input_rate_factors"_a,
           "output_rate_factors"_a, "dimension"_a, "skipgram"_a, "cbow_mean"_a, "window"_a,
           "shrink_windows"_a, "negative"_a, "exclude_target"_a, "context"_a, "euclidean"_a, "min_error"_a,
           "token_count"_a, "thread_count"_a)
      .def("train_epoch", train_epoch, "ids"_a.noconvert(), "offsets"_a.noconvert(), "tag_starts"_a,
           "tag_rows"_a, "weights"_a.noconvert(), "start_learning_rate"_a, "end_learning_rate"_a, "seed"_a,
           "report_progress"_a, "shard_index"_a = 0, "shard_count"_a = 1, "virtual_cores"_a = false,
           "`weights` holds the input, output, tree-node and document matrices.")
      .def("infer_documents", infer_documents, "ids"_a.noconvert(), "offsets"_a.noconvert(),
           "weights"_a.noconvert(), "start_learning_rate"_a, "end_learning_rate"_a, "seed"_a, "epoch_count"_a,
           "thread_count"_a);
}

}  // namespace minent::bindings
