// Runs a training kernel over tiles, and sums their loss.
#pragma once

#include "base/memory.hpp"
#include "base/random.hpp"
#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"
#include "word2vec/config.hpp"
#include "word2vec/tiles.hpp"

namespace minent::word2vec {

class TileTrainer {
 public:
  // `row_width` is the padded length of an input row. `pool` and `thread_index` serve cancellation.
  TileTrainer(const kernels::KernelTable& kernels, const TrainingConfig& config, Index row_width,
              ThreadPool& pool, int thread_index);

  void seed_kernel(Random random);
  // Takes a gradient step for each tile, and meanwhile prefetches the rows of `next_tiles`.
  void train_tiles(const TileBatch& tiles, const TileBatch& next_tiles, double learning_rate);
  // From now on, only the first input row of a tile changes. Requires CBOW.
  void update_first_input_only() { state_.update_first_input_only = true; }
  // Returns the loss of all tiles so far.
  double collect_loss();

 private:
  kernels::TileState state_{};
  kernels::TrainTiles kernel_;
  Index row_width_;
  ThreadPool& pool_;
  int thread_index_;
  AlignedVector<float> hidden_;
  double loss_ = 0;
  Index uncollected_work_ = 0;
};

}  // namespace minent::word2vec
