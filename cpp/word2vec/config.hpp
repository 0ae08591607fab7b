#pragma once

#include <cstdint>

#include "base/views.hpp"

namespace minent::word2vec {

// Selects the tokens of a sentence that predict a center word.
enum class ContextMode {
  kSymmetric,  // tokens on both sides
  kPreceding,  // earlier tokens only
  kShuffled,   // tokens on both sides, after shuffling the sentence
};

struct TrainingConfig {
  int dimension;
  bool skipgram;
  bool cbow_mean;
  int window;  // with 0, the context is only the document vectors
  bool shrink_windows;
  int negative;
  // As in word2vec.c, skip negatives that equal the target word. This overestimates high probabilities.
  bool exclude_target;
  ContextMode context;
  bool euclidean;  // skip-gram only; each input row then ends with a further cache line, whose last column is
                   // the bias
  float min_error;  // CBOW only; see kernels/cbow.hpp
};

// Rows are padded to whole cache lines. A matrix that the model does not use has no rows.
struct Weights {
  Matrix<float> input;
  Matrix<float> output;     // negative sampling; it may be `input` itself
  Matrix<float> nodes;      // hierarchical softmax
  Matrix<float> documents;  // additional inputs for every window of a tagged sentence

  bool is_tied() const { return output.data == input.data; }
  bool has_documents() const { return documents.row_count > 0; }
};

// Sentence s has the rows [starts[s], starts[s + 1]) of Weights::documents.
struct DocumentTags {
  Span<const Index> starts;
  Span<const Index> rows;

  Span<const Index> get_rows(Index s) const { return {rows.data + starts[s], starts[s + 1] - starts[s]}; }
};

struct LossStatistics {
  double loss = 0;
  Index prediction_count = 0;  // pairs in skip-gram, windows in CBOW
  Index loss_term_count = 0;   // logistic terms in the loss
  Index center_count = 0;      // tokens kept by subsampling
  Index worker_count = 0;      // workers that contributed

  void operator+=(const LossStatistics& other) {
    loss += other.loss;
    prediction_count += other.prediction_count;
    loss_term_count += other.loss_term_count;
    center_count += other.center_count;
    worker_count += other.worker_count;
  }
};

}  // namespace minent::word2vec
