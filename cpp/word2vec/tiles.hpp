// The tiles of a few windows, in the layout that the kernels read.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/views.hpp"
#include "kernels/kernels.hpp"

namespace minent::word2vec {

using kernels::Row;

// Tiles are built for up to this many windows at a time, while the previous tiles are trained and prefetch
// their rows.
constexpr Index kWindowsPerTileBatch = 8;
// The maximum tile count of one kernel call. A batch that has reached it takes no further window.
constexpr Index kTilesPerCall = 16;

// A list without bounds checks. The caller reserves its capacity with clear().
template <class T>
class UncheckedList {
 public:
  // Elements are copied in groups of this size, because a variable-length loop would be mispredicted. A
  // source array must therefore be readable for this many elements past its end.
  static constexpr Index kCopyWidth = 6;

  void clear(Index capacity) {
    if (static_cast<Index>(elements_.size()) < capacity + kCopyWidth) elements_.resize(capacity + kCopyWidth);
    end_ = elements_.data();
  }
  void push_back(T element) { *end_++ = element; }
  void append_elements(const T* __restrict source, Index count) {
    T* const __restrict first = append_uninitialized(count);
    Index copied_count = 0;
    do {
      for (Index i = 0; i < kCopyWidth; ++i) first[copied_count + i] = source[copied_count + i];
    } while ((copied_count += kCopyWidth) < count);
  }

  // Appends `count` elements and returns the first. They may be written before or after this call.
  T* append_uninitialized(Index count) { return std::exchange(end_, end_ + count); }

  const T* begin() const { return elements_.data(); }
  T* end() const { return end_; }
  Index size() const { return end_ - begin(); }

 private:
  std::vector<T> elements_;
  T* end_ = nullptr;
};

struct TileBatch {
  UncheckedList<kernels::Tile> list;
  UncheckedList<Row> inputs, outputs;
  UncheckedList<float*> rows_to_prefetch;  // prefetched during the preceding batch
  Index loss_term_count = 0;
  Index first_window = 0, end_window = 0;
  bool skipgram = false;

  // Reserves capacity for the windows from `window` on, each with at most these numbers of rows.
  void reset_buffers(Index window, Index max_inputs, Index max_outputs) {
    // Each of the two output layers may end with a partly filled tile.
    const Index input_groups = skipgram ? divide_rounding_up(max_inputs, kernels::kMaxTileInputs) : 1;
    list.clear(kTilesPerCall + input_groups * (max_outputs / kernels::kMaxTileOutputs + 2));
    inputs.clear(kWindowsPerTileBatch * max_inputs);
    outputs.clear(kWindowsPerTileBatch * max_outputs);
    rows_to_prefetch.clear(kWindowsPerTileBatch * (max_inputs + max_outputs));
    loss_term_count = 0;
    first_window = window;
  }

  // In skip-gram, each input row makes a prediction. In CBOW, they make one together.
  Index count_predictions(Span<const Row> context) const { return skipgram ? context.size : 1; }

  // Adds the tiles in which `context` predicts `targets`, of which there are at most kMaxTileOutputs.
  void add_tiles(Span<const Row> context, Span<const Row> targets, std::uint32_t label_bits) {
    const Index max_count = skipgram ? kernels::kMaxTileInputs : context.size;
    for (Index first = 0; first < context.size; first += max_count) {
      const auto input_count = static_cast<int>(std::min(max_count, context.size - first));
      *list.append_uninitialized(1) = {context.data + first, input_count, targets.data,
                                       static_cast<int>(targets.size), label_bits};
    }
    loss_term_count += count_predictions(context) * targets.size;
  }
};

}  // namespace minent::word2vec
