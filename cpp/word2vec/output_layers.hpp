// The losses. Each one chooses the output rows that a window's context must predict, and their labels.
#pragma once

#include <vector>

#include "base/memory.hpp"
#include "base/random.hpp"
#include "word2vec/config.hpp"
#include "word2vec/row_cache.hpp"
#include "word2vec/sampling_tables.hpp"
#include "word2vec/tiles.hpp"
#include "word2vec/window_sampler.hpp"

namespace minent::word2vec {

class OutputLayer {
 public:
  virtual ~OutputLayer() = default;

  // Discards what the layer has kept from earlier batches, so that a job does not depend on its thread.
  virtual void begin_job() {}
  // Prepares for the batch's windows, and returns the maximum number of rows that one of them has.
  virtual Index begin_batch(const WindowBatch& batch, Random& random) = 0;
  // Adds the tiles in which `context` predicts the window's rows, which must stay valid until the next
  // tile batch has been built. tiles.outputs has the capacity for them.
  virtual void append_targets(const WindowBatch& batch, Index window_index, Span<const Row> context,
                              TileBatch& tiles) = 0;
};

// The center word has label 1, and words drawn from the noise distribution have label 0.
class NegativeSampling final : public OutputLayer {
 public:
  NegativeSampling(const TrainingConfig& config, const SamplingTables& tables, const RowCache& cache);

  void begin_job() override { are_lists_filled_ = false; }
  Index begin_batch(const WindowBatch& batch, Random& random) override;
  void append_targets(const WindowBatch& batch, Index window_index, Span<const Row> context,
                      TileBatch& tiles) override;

 private:
  const TrainingConfig& config_;
  const SamplingTables& tables_;
  const RowCache& cache_;
  Index draws_per_window_;  // the other negatives of a window are reused
  // The windows use these lists in turn. Each holds a center word's row and then `negative` negatives.
  std::vector<Row> lists_;
  std::vector<Handle>
      list_words_;  // parallel to lists_, because a frozen word's rows have different addresses
  bool are_lists_filled_ = false;
  Index list_index_ = 0, oldest_index_ = 0;  // the next list, and the index of its oldest negative
  std::vector<Row> drawn_rows_;
  std::vector<Row> centers_;  // parallel to WindowBatch::words
  std::vector<Handle> drawn_handles_;
  AlignedVector<float> frozen_negatives_, frozen_centers_;
};

// Each node on the center word's Huffman path has the branch that the path takes as its label.
class HierarchicalSoftmax final : public OutputLayer {
 public:
  HierarchicalSoftmax(const SamplingTables& tables, const RowCache& cache) : tables_(tables), cache_(cache) {}

  Index begin_batch(const WindowBatch& batch, Random& random) override;
  void append_targets(const WindowBatch& batch, Index window_index, Span<const Row> context,
                      TileBatch& tiles) override;

 private:
  void prefetch_path(const std::vector<Handle>& words, std::size_t center) const;

  const SamplingTables& tables_;
  const RowCache& cache_;
};

}  // namespace minent::word2vec
