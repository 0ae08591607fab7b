#include "word2vec/input_layers.hpp"

#include <algorithm>
#include <utility>

namespace minent::word2vec {
namespace {

// Bounds the time that counting repeats takes in CBOW with a very wide window.
constexpr Index kMaxRepeatDistance = 256;

}  // namespace

Index WordInputs::begin_batch(const WindowBatch& batch) {
  const auto word_count = static_cast<Index>(batch.words.size());
  rows_.resize(word_count + UncheckedList<Row>::kCopyWidth);
  cache_.resolve_rows(batch.words, rows_.data(), frozen_copies_);

  const Index max_distance = config_.skipgram ? kernels::kMaxTileInputs : kMaxRepeatDistance;
  count_repeats(batch.words, std::min(batch.max_window_size - 1, max_distance));
  // The counts of a word's m occurrences in a tile must sum to at least m^2, which is 1 + 3 + ... + (2m - 1).
  for (Index i = 0; i < word_count; ++i) rows_[i].rate.gain *= static_cast<float>(1 + 2 * repeat_counts_[i]);
  return batch.max_window_size;
}

// Counts, for each word, the equal words among the preceding `max_distance`.
void WordInputs::count_repeats(const std::vector<Handle>& words, Index max_distance) {
  const auto word_count = static_cast<Index>(words.size());
  repeat_counts_.assign(word_count, 0);
  const Handle* __restrict const handles = words.data();
  std::int32_t* __restrict const counts = repeat_counts_.data();
  for (Index distance = 1; distance <= max_distance; ++distance) {
    for (Index i = distance; i < word_count; ++i) counts[i] += int{handles[i] == handles[i - distance]};
  }
}

void WordInputs::append_rows(const Window& window, TileBatch& tiles) const {
  tiles.inputs.append_elements(&rows_[window.first], window.center - window.first);
  tiles.inputs.append_elements(&rows_[window.center + 1], window.end - window.center - 1);
  const Index entering_index =
      std::min(window.center + config_.window, static_cast<Index>(repeat_counts_.size()) - 1);
  tiles.rows_to_prefetch.push_back(rows_[entering_index].values);
}

Index DocumentInputs::begin_batch(const WindowBatch& batch) {
  Index max_count = 0, max_occurrences = 1, previous_sentence = -1;
  for (const Window& window : batch.windows) {
    if (std::exchange(previous_sentence, window.sentence) == window.sentence) continue;
    const auto rows = tags_.get_rows(window.sentence);
    max_count = std::max(max_count, rows.size);
    max_occurrences = std::max(max_occurrences, count_max_occurrences(rows));
  }
  gain_ = static_cast<float>(max_occurrences);
  return max_count;
}

Index DocumentInputs::count_max_occurrences(Span<const Index> rows) {
  sorted_rows_.assign(rows.begin(), rows.end());
  std::sort(sorted_rows_.begin(), sorted_rows_.end());
  Index max_count = 1;
  for (Index i = 1; i < rows.size; ++i) max_count += Index{sorted_rows_[i] == sorted_rows_[i - max_count]};
  return max_count;
}

void DocumentInputs::append_rows(const Window& window, TileBatch& tiles) const {
  for (const Index row : tags_.get_rows(window.sentence)) tiles.inputs.push_back({vectors_[row], {1, gain_}});
}

}  // namespace minent::word2vec
