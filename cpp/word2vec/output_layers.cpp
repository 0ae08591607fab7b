#include "word2vec/output_layers.hpp"

#include <algorithm>
#include <utility>

namespace minent::word2vec {
namespace {

using kernels::kMaxTileOutputs;

// Each negative sample is reused by several windows while its row is still cached. Those windows are far
// apart, because adjacent windows would pair it with the same words, which reduces accuracy.
constexpr int kUsesPerNegative = 5;
constexpr int kWindowsBetweenUses = 16;
static_assert(kWindowsBetweenUses >= 2 * kWindowsPerTileBatch, "a list must outlast two tile batches");

// This many nodes at the root end of a Huffman path are assumed to be cached.
constexpr Index kCachedTreeLevels = 7;
// In words. It spans a tile batch, so a path has arrived when the next batch is built.
constexpr std::size_t kPrefetchDistance = 8;

}  // namespace

NegativeSampling::NegativeSampling(const TrainingConfig& config, const SamplingTables& tables,
                                   const RowCache& cache)
    : config_(config),
      tables_(tables),
      cache_(cache),
      draws_per_window_(divide_rounding_up(config.negative, kUsesPerNegative)),
      lists_(kWindowsBetweenUses * (1 + Index{config.negative})),
      list_words_(lists_.size()) {}

Index NegativeSampling::begin_batch(const WindowBatch& batch, Random& random) {
  centers_.resize(batch.words.size());
  cache_.resolve_rows(batch.words, centers_.data(), frozen_centers_);

  // Negatives are kept from the previous batch, unless they may point into frozen_negatives_, which is about
  // to be overwritten.
  const bool refills_lists = !std::exchange(are_lists_filled_, true) || cache_.has_frozen_rows();
  const Index window_draw_count = static_cast<Index>(batch.windows.size()) * draws_per_window_;
  const Index draw_count = window_draw_count + (refills_lists ? static_cast<Index>(lists_.size()) : 0);
  drawn_handles_.resize(draw_count);
  drawn_rows_.resize(draw_count);
  tables_.noise_table.draw_outcomes(Random(random.draw_uint64()), {drawn_handles_.data(), draw_count});
  cache_.resolve_rows(drawn_handles_, drawn_rows_.data(), frozen_negatives_);
  if (refills_lists) {
    std::copy(drawn_rows_.begin() + window_draw_count, drawn_rows_.end(), lists_.begin());
    std::copy(drawn_handles_.begin() + window_draw_count, drawn_handles_.end(), list_words_.begin());
    list_index_ = oldest_index_ = 0;
  }
  return 1 + config_.negative;
}

void NegativeSampling::append_targets(const WindowBatch& batch, Index window_index, Span<const Row> context,
                                      TileBatch& tiles) {
  const Index center = batch.windows[window_index].center;
  Index count = 1 + config_.negative;
  Row* rows = &lists_[list_index_ * count];
  Handle* const words = &list_words_[list_index_ * count];
  rows[0] = centers_[center];
  tiles.rows_to_prefetch.push_back(centers_[center].values);

  Index index = oldest_index_;
  for (Index draw = window_index * draws_per_window_; draw < (window_index + 1) * draws_per_window_; ++draw) {
    rows[1 + index] = drawn_rows_[draw];
    words[1 + index] = drawn_handles_[draw];
    tiles.rows_to_prefetch.push_back(drawn_rows_[draw].values);
    index = index + 1 < config_.negative ? index + 1 : 0;
  }
  if (++list_index_ == kWindowsBetweenUses) list_index_ = 0, oldest_index_ = index;

  const Handle center_word = batch.words[center];
  if (config_.exclude_target && std::find(words + 1, words + count, center_word) != words + count) {
    Row* const kept_rows = tiles.outputs.end();
    for (Index j = 0; j < count; ++j) {
      if (j == 0 || words[j] != center_word) tiles.outputs.push_back(rows[j]);
    }
    rows = kept_rows;
    count = tiles.outputs.end() - kept_rows;
  }
  for (Index first = 0; first < count; first += kMaxTileOutputs)
    tiles.add_tiles(context, {rows + first, std::min<Index>(kMaxTileOutputs, count - first)}, first == 0);
}

Index HierarchicalSoftmax::begin_batch(const WindowBatch& /*batch*/, Random& /*random*/) {
  return tables_.max_path_length;
}

// A path's address is itself in a table, so it is prefetched in two stages.
inline void HierarchicalSoftmax::prefetch_path(const std::vector<Handle>& words, std::size_t center) const {
  if (center + 2 * kPrefetchDistance >= words.size()) return;
  prefetch_address(&tables_.path_starts[words[center + 2 * kPrefetchDistance]]);
  const auto path = tables_.get_path(words[center + kPrefetchDistance]);
  prefetch_address(path.begin());
  prefetch_address(path.end());
}

void HierarchicalSoftmax::append_targets(const WindowBatch& batch, Index window_index,
                                         Span<const Row> context, TileBatch& tiles) {
  const Index center = batch.windows[window_index].center;
  prefetch_path(batch.words, center);
  const auto path = tables_.get_path(batch.words[center]);
  Row* const rows = tiles.outputs.append_uninitialized(path.size);
  float** const rows_to_prefetch =
      tiles.rows_to_prefetch.append_uninitialized(std::max<Index>(path.size - kCachedTreeLevels, 0));
  for (Index first = 0; first < path.size; first += kMaxTileOutputs) {
    const Index count = std::min<Index>(kMaxTileOutputs, path.size - first);
    std::uint32_t label_bits = 0;
    for (Index j = first + count - 1; j >= first; --j) {
      label_bits = 2 * label_bits + path[j] % 2;
      float* const values = cache_.get_values(path[j] / 2);
      rows[j] = {values, {1, 1}};
      rows_to_prefetch[j] = values;  // the last kCachedTreeLevels entries go into spare capacity
    }
    tiles.add_tiles(context, {rows + first, count}, label_bits);
  }
}

}  // namespace minent::word2vec
