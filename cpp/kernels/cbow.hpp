// The CBOW update: h, the mean (or sum) of the input rows, predicts every output row.
//
// As in word2vec.c, each input receives the whole gradient with respect to h, not divided by the input count.
//
// Most negatives have a small error e = |label - sigmoid|. A term with e < min_error is skipped, or with the
// probability e / min_error applied as if its error were min_error. The expected step is unchanged.
#pragma once

#include "kernels/logistic.hpp"

namespace minent::kernels {
namespace {

using RandomState = xsimd::batch<std::uint32_t, Arch>;

// Advances a linear congruential generator in each lane, and returns its high bits as a number in [0, 1).
MINENT_INLINE Floats draw_uniform(RandomState& state) {
  state = state * RandomState(747796405) + RandomState(1);
  return xsimd::bitwise_cast<float>((state >> 9) | RandomState(0x3F800000)) - Floats(1.0F);
}

// Computes one strip of h and adds its dot products with the outputs to `partial_scores`. With a single
// vector h, there is no matrix product to block, so the strip stays in registers while the rows are read.
//
// It also writes each term's product of gains (see kMaxStepNorm). The input of a term is h, whose gain is how
// far it moves when every input row takes its step.
template <int Length>
MINENT_INLINE void score_strip(const Tile tile, Index offset, bool mean, float* hidden, float* partial_scores,
                               float* gains) {
  float input_gain = 0;
  Floats h[Length];
  MINENT_UNROLL
  for (Floats& element : h) element = Floats(0.0F);
  for (int i = 0; i < tile.input_count; ++i) {
    const float* const x = offset_pointer(tile.inputs[i].values, offset);
    input_gain += tile.inputs[i].rate.gain;
    MINENT_UNROLL
    for (int v = 0; v < Length; ++v) h[v] += load_floats(x + v * kLanes);
  }
  const float scale = mean ? 1.0F / static_cast<float>(tile.input_count) : 1.0F;
  input_gain *= scale;
  hidden = offset_pointer(hidden, offset);
  MINENT_UNROLL
  for (int v = 0; v < Length; ++v) store_floats(hidden + v * kLanes, h[v] *= Floats(scale));

  for (int j = 0; j < tile.output_count; ++j) {
    const float* const o = offset_pointer(tile.outputs[j].values, offset);
    gains[j] = input_gain * tile.outputs[j].rate.gain;
    float* const partial = partial_scores + j * kLanes;
    Floats sums[2] = {offset == 0 ? Floats(0.0F) : load_floats(partial), Floats(0.0F)};
    MINENT_UNROLL
    for (int v = 0; v < Length; ++v) sums[v % 2] = fma(h[v], load_floats(o + v * kLanes), sums[v % 2]);
    store_floats(partial, sums[0] + sums[1]);
  }
}

// Prefetches the same strip of the next row in [prefetch_rows, end), if there is one.
template <int Length, bool ForWriting>
MINENT_INLINE void prefetch_strip(float* const*& prefetch_rows, float* const* end, Index offset) {
  if (prefetch_rows == end) return;
  const float* const strip = offset_pointer(*prefetch_rows++, offset);
  MINENT_UNROLL
  for (int d = 0; d < Length * kLanes; d += 16) prefetch_line<ForWriting>(strip + d);
}

template <int Length, bool FirstInputOnly>
MINENT_INLINE void update_strip(const Tile tile, Index offset, const float* hidden, const float* steps,
                                std::uint32_t kept_outputs, float* const*& prefetch_rows,
                                float* const* prefetch_end) {
  hidden = offset_pointer(hidden, offset);
  Floats gradient[Length];
  MINENT_UNROLL
  for (Floats& element : gradient) element = Floats(0.0F);
  for (std::uint32_t remaining = kept_outputs; remaining != 0; remaining &= remaining - 1) {
    const int j = find_lowest_bit(remaining);
    prefetch_strip<Length, !FirstInputOnly>(prefetch_rows, prefetch_end, offset);
    float* const row = offset_pointer(tile.outputs[j].values, offset);
    const Floats step(steps[j]), output_step(steps[j] * tile.outputs[j].rate.factor);
    MINENT_UNROLL
    for (int v = 0; v < Length; ++v) {
      const Floats o = pin_to_register(load_floats(row + v * kLanes));
      gradient[v] = fma(step, o, gradient[v]);
      if constexpr (!FirstInputOnly)
        store_floats(row + v * kLanes, fma(output_step, load_floats(hidden + v * kLanes), o));
    }
  }
  while (prefetch_rows != prefetch_end)
    prefetch_strip<Length, !FirstInputOnly>(prefetch_rows, prefetch_end, offset);
  if (kept_outputs == 0) return;
  for (int i = 0; i < (FirstInputOnly ? 1 : tile.input_count); ++i) {
    float* const x = offset_pointer(tile.inputs[i].values, offset);
    const Floats factor(tile.inputs[i].rate.factor);
    MINENT_UNROLL
    for (int v = 0; v < Length; ++v)
      store_floats(x + v * kLanes, fma(factor, gradient[v], load_floats(x + v * kLanes)));
  }
}

// The scores of all tiles are stored contiguously, so that they share SIMD vectors in the sigmoid.
template <bool FirstInputOnly>
void train_tile_group(const Tile* tiles, int count, Index prefetch_rows_per_tile, TileState& state) {
  int starts[kMaxGroupedTiles + 1] = {};
  std::uint64_t label_bits = 0;
  for (int t = 0; t < count; ++t) {
    starts[t + 1] = starts[t] + tiles[t].output_count;
    label_bits |= std::uint64_t{tiles[t].label_bits} << starts[t];
  }
  for_each_strip(state.dimension, [&](auto length, Index offset) {
    for (int t = 0; t < count; ++t) {
      score_strip<decltype(length)::value>(tiles[t], offset, state.cbow_mean, state.hidden[t],
                                           state.partial_scores + starts[t] * kLanes,
                                           state.gains + starts[t]);
    }
  });

  alignas(64) float steps[kMaxGroupedTiles * kMaxTileOutputs];
  LogisticLoss loss(state);
  Floats squared_norms(0.0F);
  std::uint64_t kept_bits = 0;
  const Floats min_error(state.min_error);
  RandomState random_state = RandomState::load_aligned(state.random_state);
  for (int first = 0; first < starts[count]; first += kLanes) {
    Floats partial[kLanes];
    MINENT_UNROLL
    for (int j = 0; j < kLanes; ++j) partial[j] = load_floats(state.partial_scores + (first + j) * kLanes);
    const Floats signs = make_label_signs(static_cast<std::uint32_t>(label_bits >> first));
    const Mask active_lanes = make_lane_mask((1U << compute_minimum(kLanes, starts[count] - first)) - 1);
    const Floats z = select(active_lanes, reduce_vectors(partial) * signs, Floats(kPaddingScore));
    const Floats error = loss.accumulate_loss(z);
    const Mask is_kept = active_lanes & (error > draw_uniform(random_state) * min_error);
    kept_bits |= std::uint64_t{is_kept.mask()} << first;
    const Floats g =
        select(is_kept, max(error, min_error), Floats(0.0F)) * (Floats(-state.learning_rate) * signs);
    store_floats(steps + first, g);
    squared_norms += compute_squared_norm_term(g, z, load_floats(state.gains + first));
  }
  loss.save_state(state);
  random_state.store_aligned(state.random_state);

  if (state.learning_rate == 0) return;
  // The tiles may share all of their rows, which multiplies the occurrence count of each pair by `count`.
  limit_steps(steps, starts[count], static_cast<float>(count) * reduce_add(squared_norms));

  float* const* const first_prefetch_row = state.prefetch_rows;
  for_each_strip(state.dimension, [&](auto length, Index offset) {
    float* const* prefetch_rows = first_prefetch_row;
    for (int t = 0; t < count; ++t) {
      float* const* const end =
          prefetch_rows + compute_minimum<Index>(prefetch_rows_per_tile, state.prefetch_end - prefetch_rows);
      const std::uint32_t kept_outputs =
          (kept_bits >> starts[t]) & ((std::uint64_t{1} << tiles[t].output_count) - 1);
      update_strip<decltype(length)::value, FirstInputOnly>(
          tiles[t], offset, state.hidden[t], steps + starts[t], kept_outputs, prefetch_rows, end);
    }
    state.prefetch_rows = prefetch_rows;
  });
}

void train_cbow(const Tile* tiles, int count, TileState& state) {
  const auto train_group = state.update_first_input_only ? train_tile_group<true> : train_tile_group<false>;
  // Prefetches are spread evenly over the tiles, because a burst stalls when the rows are in a remote core's
  // cache.
  const Index prefetch_rows_per_tile = (state.prefetch_end - state.prefetch_rows + count - 1) / count;
  for (int t = 0; t < count; t += kMaxGroupedTiles)
    train_group(tiles + t, compute_minimum(kMaxGroupedTiles, count - t), prefetch_rows_per_tile, state);
}

}  // namespace
}  // namespace minent::kernels
