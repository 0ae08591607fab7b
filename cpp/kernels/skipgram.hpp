// The skip-gram update: every input row predicts every output row.
//
// It consists of three small matrix products, S = X O', X += G O and O += G' X, computed in place on
// noncontiguous rows. word2vec.c draws new negatives for each pair. Sharing them across the window (Ji et
// al., 2016) turns the dot products into matrix products.
//
// The loops are bound by their multiplications, so only input rows have a rate factor. An output's must be 1.
#pragma once

#include "kernels/logistic.hpp"

namespace minent::kernels {
namespace {

// Outputs are processed in groups small enough that both their values and their updates fit in registers.
constexpr int kMaxGroupOutputs = kRegisterCount == 32 ? kMaxScoredOutputs : 6;
// The scores are stored with one row of kScoreStride floats per input.
constexpr int kScoreStride = kMaxScoredOutputs;
constexpr int kPrefetchedRows = 4;
constexpr int kPairVectors = 2 * kScoreStride / kLanes;

// The score x.o.
struct DotProductScore {
  static constexpr bool kBiased = false;
  static constexpr float kGain = 1;
  MINENT_INLINE static Floats add_term(Floats x, Floats o, Floats sum) { return fma(x, o, sum); }
  // The gradient of the score with respect to `row`.
  MINENT_INLINE static Floats compute_direction(Floats /*row*/, Floats other) { return other; }
};

// The score b - |x - o|^2, where b is the input's bias. Its gradient is 2 (o - x) for x, and 1 for b.
struct DistanceScore {
  static constexpr bool kBiased = true;
  static constexpr float kGain = 4;  // the square of the gradient's factor 2
  MINENT_INLINE static Floats add_term(Floats x, Floats o, Floats sum) { return fnma(x - o, x - o, sum); }
  MINENT_INLINE static Floats compute_direction(Floats row, Floats other) {
    return (other - row) + (other - row);
  }
};

// Writes z (see logistic.hpp) for one or two inputs against a group of outputs.
template <class Score, int Inputs, int Outputs>
MINENT_INLINE void score_inputs(const Row* inputs, float* const* outputs, Index width, Index bias_column,
                                const Floats* signs, float* z) {
  Floats sums[2 * kScoreStride];
  MINENT_UNROLL
  for (int s = 0; s < 2 * kScoreStride; ++s) {
    const bool biased = Score::kBiased && s < Inputs * kScoreStride && s % kScoreStride < Outputs;
    sums[s] = Floats(biased ? inputs[s / kScoreStride].values[bias_column] * (1.0F / kLanes) : 0.0F);
  }
  Index d = 0;
  do {
    Floats x[Inputs];
    MINENT_UNROLL
    for (int i = 0; i < Inputs; ++i) x[i] = load_floats(inputs[i].values + d);
    MINENT_UNROLL
    for (int j = 0; j < Outputs; ++j) {
      const Floats o = pin_to_register(load_floats(outputs[j] + d));
      MINENT_UNROLL
      for (int i = 0; i < Inputs; ++i)
        sums[i * kScoreStride + j] = Score::add_term(x[i], o, sums[i * kScoreStride + j]);
    }
    d += kLanes;
  } while (d < width);

  constexpr std::uint32_t active_lanes = ((1U << Outputs) - 1) * (Inputs == 2 ? 0x101 : 1);
  constexpr int vector_count = count_vectors(Inputs * kScoreStride);
  MINENT_UNROLL
  for (int v = 0; v < vector_count; ++v) {
    const Floats scores = reduce_vectors(sums + v * kLanes);
    store_floats(z + v * kLanes, select(make_lane_mask(active_lanes >> (v * kLanes)), scores * signs[v],
                                        Floats(kPaddingScore)));
  }
}

// Returns the gain of the input that each lane of the scores' vector `v` belongs to.
MINENT_INLINE Floats load_input_gains(const Row* inputs, int input_count, int v) {
  const int first = v * kLanes / kScoreStride;
  if constexpr (kLanes <= kScoreStride) return Floats(inputs[first].rate.gain);
  const int second = compute_minimum(first + 1, input_count - 1);
  return select(make_lane_mask((1U << kScoreStride) - 1), Floats(inputs[first].rate.gain),
                Floats(inputs[second].rate.gain));
}

// Updates inputs and outputs in one pass. Each update is added to the current value in memory, so a repeated
// row receives all of its updates.
//
// All inputs must be updated from the same old outputs. With outputs that earlier inputs had updated, a
// repeated input would gain g^2 times itself at every step, and diverge.
template <class Score, int Outputs>
MINENT_INLINE void update_rows(const Row* inputs, int input_count, float* const* outputs, Index width,
                               const float* steps, TileState& state) {
  const float* next_rows[kPrefetchedRows];
  for (const float*& row : next_rows) {
    // When no rows remain, prefetch a row that is already cached, which is cheaper than a branch.
    const bool has_next = state.prefetch_rows != state.prefetch_end;
    row = *(has_next ? state.prefetch_rows : state.hidden);
    state.prefetch_rows += has_next;
  }
  for (Index d = 0; d < width; d += kLanes) {
    if (d % 16 == 0) {  // once for each cache line
      for (const float* row : next_rows) prefetch_line<true>(row + d);
    }
    Floats o[Outputs], output_updates[Outputs];
    MINENT_UNROLL
    for (int j = 0; j < Outputs; ++j) {
      o[j] = load_floats(outputs[j] + d);
      output_updates[j] = Floats(0.0F);
    }
    const float* g = steps;
    const Row* input = inputs;
    do {
      float* const address = input->values + d;
      const Floats x = load_floats(address);
      Floats input_update(0.0F);
      MINENT_UNROLL
      for (int j = 0; j < Outputs; ++j) {
        const Floats step(g[j]), direction = Score::compute_direction(x, o[j]);
        input_update = j == 0 ? step * direction : fma(step, direction, input_update);
        output_updates[j] = fma(step, Score::compute_direction(o[j], x), output_updates[j]);
      }
      store_floats(address, fma(Floats(input->rate.factor), input_update, x));
      g += kScoreStride;
    } while (++input != inputs + input_count);
    MINENT_UNROLL
    for (int j = 0; j < Outputs; ++j)
      store_floats(outputs[j] + d, load_floats(outputs[j] + d) + output_updates[j]);
  }
  if constexpr (Score::kBiased) {
    for (int i = 0; i < input_count; ++i) {
      for (int j = 0; j < Outputs; ++j)
        inputs[i].values[state.bias_column] += inputs[i].rate.factor * steps[i * kScoreStride + j];
    }
  }
}

template <class Score, int Outputs>
void train_group(const Tile& tile, int first_output, TileState& state) {
  const Index width = state.dimension;
  const Row* const inputs = tile.inputs;
  const int input_count = tile.input_count;
  float* outputs[Outputs];
  alignas(64) float output_gains[2 * kScoreStride] = {};  // in the layout of two inputs' scores
  MINENT_UNROLL
  for (int j = 0; j < Outputs; ++j) {
    outputs[j] = tile.outputs[first_output + j].values;
    output_gains[j] = output_gains[kScoreStride + j] = tile.outputs[first_output + j].rate.gain;
  }

  const std::uint32_t label_bits = ((tile.label_bits >> first_output) & 0xFF) * 0x101;
  Floats signs[kPairVectors];
  MINENT_UNROLL
  for (int v = 0; v < kPairVectors; ++v) signs[v] = make_label_signs(label_bits >> (v * kLanes));

  alignas(64) float steps[kMaxTileInputs * kScoreStride];  // first z, then g
  int i = 0;
  for (; i + 2 <= input_count; i += 2) {
    score_inputs<Score, 2, Outputs>(inputs + i, outputs, width, state.bias_column, signs,
                                    steps + i * kScoreStride);
  }
  if (i < input_count)
    score_inputs<Score, 1, Outputs>(inputs + i, outputs, width, state.bias_column, signs,
                                    steps + i * kScoreStride);

  LogisticLoss loss(state);
  const Floats negative_rate(-state.learning_rate);
  Floats squared_norms(0.0F);
  for (int v = 0; v < count_vectors(input_count * kScoreStride); ++v) {
    float* const address = steps + v * kLanes;
    const Floats z = load_floats(address);
    const Floats g = loss.accumulate_loss(z) * (negative_rate * signs[v % kPairVectors]);
    store_floats(address, g);
    const Floats gains =
        load_input_gains(inputs, input_count, v) * load_floats(output_gains + v * kLanes % kScoreStride);
    squared_norms += compute_squared_norm_term(g, z, gains);
  }
  loss.save_state(state);

  if (state.learning_rate == 0) return;
  limit_steps(steps, input_count * kScoreStride, Score::kGain * reduce_add(squared_norms));
  update_rows<Score, Outputs>(inputs, input_count, outputs, width, steps, state);
}

template <class Score>
void train_skipgram(const Tile* tiles, int tile_count, TileState& state) {
  for (const Tile* tile = tiles; tile != tiles + tile_count; ++tile) {
    for (int first = 0; first < tile->output_count;) {
      // Balance the last two groups, because a small group would be limited by the latency of its additions.
      const int remaining = tile->output_count - first;
      const int count =
          remaining <= kMaxGroupOutputs ? remaining : compute_minimum(kMaxGroupOutputs, (remaining + 1) / 2);
      dispatch_count<kMaxGroupOutputs>(
          count, [&](auto n) { train_group<Score, decltype(n)::value>(*tile, first, state); });
      first += count;
    }
  }
}

}  // namespace
}  // namespace minent::kernels
