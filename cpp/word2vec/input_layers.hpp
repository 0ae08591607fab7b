// The sources of a window's input rows.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "word2vec/config.hpp"
#include "word2vec/row_cache.hpp"
#include "word2vec/tiles.hpp"
#include "word2vec/window_sampler.hpp"

namespace minent::word2vec {

class InputLayer {
 public:
  virtual ~InputLayer() = default;

  // Prepares for the batch's windows, and returns the maximum number of rows that one of them has.
  virtual Index begin_batch(const WindowBatch& batch) = 0;
  // Appends the window's rows to tiles.inputs, and those that are probably not in the CPU cache to
  // tiles.rows_to_prefetch.
  virtual void append_rows(const Window& window, TileBatch& tiles) const = 0;
  // Writes to the shared weights whatever the layer has kept private during a job, times `scale`.
  virtual void end_job(float /*scale*/) {}
};

// A row for each word of the context.
class WordInputs final : public InputLayer {
 public:
  WordInputs(const TrainingConfig& config, const RowCache& cache) : config_(config), cache_(cache) {}

  Index begin_batch(const WindowBatch& batch) override;
  void append_rows(const Window& window, TileBatch& tiles) const override;

 private:
  void count_repeats(const std::vector<Handle>& words, Index max_distance);

  const TrainingConfig& config_;
  const RowCache& cache_;
  std::vector<Row> rows_;  // parallel to WindowBatch::words, as is the next member
  std::vector<std::int32_t> repeat_counts_;
  AlignedVector<float> frozen_copies_;
};

// A row for each tag of the window's sentence.
class DocumentInputs final : public InputLayer {
 public:
  DocumentInputs(Matrix<float> vectors, DocumentTags tags) : vectors_(vectors), tags_(tags) {}

  Index begin_batch(const WindowBatch& batch) override;
  void append_rows(const Window& window, TileBatch& tiles) const override;

 private:
  Index count_max_occurrences(Span<const Index> rows);

  Matrix<float> vectors_;
  DocumentTags tags_;
  float gain_ = 1;  // the most occurrences of one tag in one sentence of the batch
  std::vector<Index> sorted_rows_;
};

}  // namespace minent::word2vec
