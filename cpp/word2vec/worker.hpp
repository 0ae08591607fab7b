// One thread's training loop: segments become windows, the layers turn windows into tiles, and tiles train.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/random.hpp"
#include "base/thread_pool.hpp"
#include "word2vec/input_layers.hpp"
#include "word2vec/output_layers.hpp"
#include "word2vec/tile_trainer.hpp"
#include "word2vec/window_sampler.hpp"

namespace minent::word2vec {

// What all workers share.
struct WorkerContext {
  const kernels::KernelTable& kernels;
  const TrainingConfig& config;
  const SamplingTables& tables;
  const Weights& weights;
  CorpusView text;
  DocumentTags tags;
};

using GetLearningRate = std::function<double(double completed_fraction)>;

class alignas(kCacheLine) Worker {
 public:
  Worker(const WorkerContext& context, ThreadPool& pool, int thread_index);
  Worker(const Worker&) = delete;  // its layers refer to its caches
  Worker& operator=(const Worker&) = delete;

  void begin_job();
  // Takes one gradient step per window, and returns the window count.
  Index train_segments(Span<const SentenceSegment> segments, const GetLearningRate& get_learning_rate,
                       Random& random);
  // Makes the job's updates visible to the other workers. Those of hot rows are multiplied by `scale`.
  void end_job(float scale);

  // From now on, only the documents' vectors change. Requires CBOW, and one tag for each document.
  void freeze_word_weights() { tile_trainer_.update_first_input_only(); }
  const LossStatistics& collect_statistics();

 private:
  // Builds the tiles of a few windows, starting at `window_index`.
  void build_tiles(const WindowBatch& batch, Index window_index, TileBatch& tiles);

  TileTrainer tile_trainer_;
  WindowSampler sampler_;
  RowCache input_cache_, output_cache_, node_cache_;
  std::vector<std::unique_ptr<InputLayer>> input_layers_;
  std::vector<std::unique_ptr<OutputLayer>> output_layers_;
  Index max_inputs_ = 0, max_outputs_ = 0;  // per window of the current batch
  TileBatch tiles_[2];
  LossStatistics statistics_;
};

}  // namespace minent::word2vec
