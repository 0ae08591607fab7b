// Runs word2vec epochs: shuffles the sentence segments and distributes them to threads as jobs.
#pragma once

#include <cstdint>
#include <functional>

#include "base/thread_pool.hpp"
#include "corpus/text.hpp"
#include "kernels/kernels.hpp"
#include "word2vec/config.hpp"
#include "word2vec/sampling_tables.hpp"

namespace minent::word2vec {

// If both learning rates are 0, the epoch only computes the loss.
struct EpochConfig {
  double start_learning_rate;
  double end_learning_rate;
  std::uint64_t seed;
  Index shard_index = 0;  // only this one of `shard_count` equal shards is trained
  Index shard_count = 1;
  bool virtual_cores = false;  // for tests: runs all workers on the calling thread (virtual_cores.hpp)

  double interpolate_learning_rate(double completed_fraction) const {
    return start_learning_rate + (end_learning_rate - start_learning_rate) * completed_fraction;
  }
};

class Trainer {
 public:
  // `token_count` is the size of the training corpus.
  Trainer(const kernels::KernelTable& kernels, const Vocabulary& vocabulary, const TrainingConfig& config,
          Index token_count, int thread_count);

  // Returns the requested thread count, reduced to what the corpus size can occupy.
  int get_thread_count() const { return thread_count_; }

  // Periodically calls `report_progress` on the calling thread, with the completed fraction and the mean
  // loss.
  LossStatistics train_epoch(
      CorpusView text, DocumentTags tags, const Weights& weights, const EpochConfig& epoch, ThreadPool& pool,
      const std::function<void(double completed_fraction, double loss)>& report_progress) const;

  // Trains row s of weights.documents on sentence s only, for `epoch_count` passes with one linear
  // learning-rate decay. No other row changes, and the result depends only on the sentence. Requires CBOW.
  void infer_documents(CorpusView text, const Weights& weights, const EpochConfig& epoch_config,
                       int epoch_count, ThreadPool& pool) const;

 private:
  const kernels::KernelTable& kernels_;
  TrainingConfig config_;
  int thread_count_;
  SamplingTables tables_;
};

}  // namespace minent::word2vec
