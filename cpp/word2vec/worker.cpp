#include "word2vec/worker.hpp"

#include <algorithm>
#include <utility>

namespace minent::word2vec {

Worker::Worker(const WorkerContext& context, ThreadPool& pool, int thread_index)
    : tile_trainer_(context.kernels, context.config, context.weights.input.column_count, pool, thread_index),
      sampler_(context.config, context.tables, context.text, context.weights.has_documents()),
      input_cache_(context.weights.input, context.tables.hot_words, context.tables.input_policy),
      output_cache_(context.weights.output, context.tables.hot_words, context.tables.output_policy),
      node_cache_(context.weights.nodes, context.tables.hot_nodes, context.tables.node_policy) {
  const auto& [kernels, config, tables, weights, text, tags] = context;
  if (weights.has_documents())
    input_layers_.push_back(std::make_unique<DocumentInputs>(weights.documents, tags));
  if (config.window > 0) input_layers_.push_back(std::make_unique<WordInputs>(config, input_cache_));

  if (weights.nodes.row_count > 0)
    output_layers_.push_back(std::make_unique<HierarchicalSoftmax>(tables, node_cache_));
  if (config.negative > 0)
    output_layers_.push_back(std::make_unique<NegativeSampling>(config, tables, output_cache_));
  if (weights.is_tied()) output_cache_.share_copies(input_cache_);

  for (TileBatch& tiles : tiles_) tiles.skipgram = config.skipgram;
  statistics_.worker_count = 1;
}

void Worker::begin_job() {
  for (const auto& layer : output_layers_) layer->begin_job();
}

Index Worker::train_segments(Span<const SentenceSegment> segments, const GetLearningRate& get_learning_rate,
                             Random& random) {
  const WindowBatch& batch = sampler_.sample_windows(segments, random);
  statistics_.center_count += batch.center_count;
  tile_trainer_.seed_kernel(Random(random.draw_uint64()));
  max_inputs_ = max_outputs_ = 0;
  for (const auto& layer : input_layers_) max_inputs_ += layer->begin_batch(batch);
  for (const auto& layer : output_layers_) max_outputs_ += layer->begin_batch(batch, random);

  const auto window_count = static_cast<Index>(batch.windows.size());
  TileBatch *current = &tiles_[0], *next = &tiles_[1];
  for (build_tiles(batch, 0, *current); current->first_window < window_count; std::swap(current, next)) {
    build_tiles(batch, current->end_window, *next);
    tile_trainer_.train_tiles(*current, *next,
                              get_learning_rate(double(current->first_window) / double(window_count)));
  }
  return window_count;
}

void Worker::end_job(float scale) {
  for (const auto& layer : input_layers_) layer->end_job(scale);
  for (RowCache* cache : {&input_cache_, &output_cache_, &node_cache_}) cache->merge_updates(scale);
}

const LossStatistics& Worker::collect_statistics() {
  statistics_.loss = tile_trainer_.collect_loss();
  return statistics_;
}

void Worker::build_tiles(const WindowBatch& batch, Index window_index, TileBatch& tiles) {
  tiles.reset_buffers(window_index, max_inputs_, max_outputs_);
  const Index end = std::min(window_index + kWindowsPerTileBatch, static_cast<Index>(batch.windows.size()));
  for (; window_index < end && tiles.list.size() < kTilesPerCall; ++window_index) {
    const Row* const first_input = tiles.inputs.end();
    for (const auto& layer : input_layers_) layer->append_rows(batch.windows[window_index], tiles);
    const Span<const Row> context{first_input, tiles.inputs.end() - first_input};
    for (const auto& layer : output_layers_) layer->append_targets(batch, window_index, context, tiles);
    statistics_.prediction_count += tiles.count_predictions(context);
  }
  tiles.end_window = window_index;
  statistics_.loss_term_count += tiles.loss_term_count;
}

}  // namespace minent::word2vec
