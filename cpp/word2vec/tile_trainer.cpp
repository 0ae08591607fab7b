#include "word2vec/tile_trainer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hogwild.hpp"

namespace minent::word2vec {
namespace {

// The maximum number of multiply-adds between cancellation checks. The loss is collected at the same
// interval, which prevents its exponent from overflowing.
constexpr Index kWorkPerCancellationCheck = Index{1} << 26;

}  // namespace

TileTrainer::TileTrainer(const kernels::KernelTable& kernels, const TrainingConfig& config, Index row_width,
                         ThreadPool& pool, int thread_index)
    : kernel_(config.euclidean  ? kernels.train_distance_skipgram
              : config.skipgram ? kernels.train_skipgram
                                : kernels.train_cbow),
      row_width_(row_width),
      pool_(pool),
      thread_index_(thread_index),
      hidden_(row_width * kernels::kMaxGroupedTiles) {
  for (int t = 0; t < kernels::kMaxGroupedTiles; ++t) state_.hidden[t] = &hidden_[t * row_width];
  state_.dimension = config.dimension;
  state_.bias_column = static_cast<int>(row_width) - 1;
  state_.cbow_mean = config.cbow_mean;
  state_.min_error = config.min_error;
  std::fill_n(state_.mantissa, kernels::kMaxLanes, 1.0F);
}

void TileTrainer::seed_kernel(Random random) {
  for (std::uint32_t& lane : state_.random_state) lane = random.draw_uint32();
}

void TileTrainer::train_tiles(const TileBatch& tiles, const TileBatch& next_tiles, double learning_rate) {
  state_.learning_rate = static_cast<float>(learning_rate);
  state_.prefetch_rows = next_tiles.rows_to_prefetch.begin();
  state_.prefetch_end = next_tiles.rows_to_prefetch.end();
  const Index count = tiles.list.size();
  for (Index first = 0; first < count; first += kTilesPerCall) {
    const kernels::Tile* const first_tile = tiles.list.begin() + first;
    const auto tile_count = static_cast<int>(std::min(kTilesPerCall, count - first));
    Hogwild::access_shared_memory([&] { kernel_(first_tile, tile_count, state_); });
    const Index rows_per_tile = first_tile->input_count + kernels::kMaxTileInputs * kernels::kMaxTileOutputs;
    uncollected_work_ += tile_count * rows_per_tile * row_width_;
    if (uncollected_work_ > kWorkPerCancellationCheck) {
      collect_loss();
      pool_.throw_if_cancelled(thread_index_);
    }
  }
}

double TileTrainer::collect_loss() {
  for (int lane = 0; lane < kernels::kMaxLanes; ++lane) {
    loss_ += std::log(double{std::exchange(state_.mantissa[lane], 1.0F)}) +
             std::log(2.0) * std::exchange(state_.exponent[lane], 0);
  }
  uncollected_work_ = 0;
  return loss_;
}

}  // namespace minent::word2vec
