#include "word2vec/sampling_tables.hpp"

#include <algorithm>
#include <numeric>

namespace minent::word2vec {
namespace {

// Averaging the threads' updates slows a row's convergence, more so with more threads. Skip-gram updates a
// row once per pair, so more of its rows tolerate that than in CBOW.
Index choose_hot_row_count(int thread_count, bool skipgram) {
  return thread_count > 1 ? std::max(skipgram ? 1024 / thread_count : 0, 128) : 0;
}

// Along the direction that all rows of the opposite matrix share, a frequent row converges within one job.
// Each of N threads therefore contributes the same correction, computed from a row that is N - 1 merges old.
// With the update scale c, the row's error then follows e[t + 1] = e[t] - c e[t - N + 1], which decays only
// if c < 2 sin(pi / (4N - 2)) (Levin and May, 1976). That bound is 1 for N = 2, and always above pi / (2N).
float choose_output_merge_scale(int thread_count) { return 1.0F / static_cast<float>(thread_count); }

// A scaled input row lags behind the unscaled ones, which distorts the similarities between them. So input
// rows are copied only for two threads, where a scale near 1 is stable.
float choose_input_merge_scale(int thread_count) { return thread_count == 2 ? 0.75F : 0; }

template <class Result, class T>
std::vector<Result> index_by_handle(Span<const T> values_by_row, const HotRows& hot_rows) {
  std::vector<Result> values(values_by_row.size > 0 ? hot_rows.get_count() + values_by_row.size : 0);
  for (Handle handle = 0; handle < values.size(); ++handle)
    values[handle] = static_cast<Result>(values_by_row[hot_rows.get_row(handle)]);
  return values;
}

std::vector<kernels::RowRate> create_input_rates(const Vocabulary& vocabulary) {
  std::vector<kernels::RowRate> rates;
  for (const float factor : vocabulary.input_rate_factors) rates.push_back({factor, factor});
  return rates;
}

// A word with the noise probability p is expected to occur again in p of the rows that are scored with it.
std::vector<kernels::RowRate> create_output_rates(const Vocabulary& vocabulary,
                                                  const TrainingConfig& config) {
  const Span<const double> weights = vocabulary.noise_weights;
  const int scored_row_count = config.skipgram ? kernels::kMaxScoredOutputs : kernels::kMaxTileOutputs;
  const double repeats_per_weight =
      std::min(config.negative, scored_row_count - 1) / std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<kernels::RowRate> rates(vocabulary.output_rate_factors.size);
  for (Index row = 0; row < weights.size; ++row) {
    const float factor = vocabulary.output_rate_factors[vocabulary.rate_classes[row]];
    kernels::RowRate& rate = rates[vocabulary.rate_classes[row]];
    rate = {factor, std::max(rate.gain, factor * static_cast<float>(1 + repeats_per_weight * weights[row]))};
  }
  return rates;
}

}  // namespace

SamplingTables::SamplingTables(const Vocabulary& vocabulary, int thread_count, const TrainingConfig& config)
    : hot_words(vocabulary.counts, choose_hot_row_count(thread_count, config.skipgram)),
      rate_classes(index_by_handle<std::uint8_t>(vocabulary.rate_classes, hot_words)),
      input_policy{choose_input_merge_scale(thread_count), rate_classes.data(),
                   create_input_rates(vocabulary),
                   index_by_handle<char>(vocabulary.frozen_inputs, hot_words)} {
  tokens.reserve(vocabulary.rows.size);
  for (const Index row : vocabulary.rows) {
    tokens.push_back(row < 0 ? Token{kUnknown, 0}
                             : Token{hot_words.get_handle(row),
                                     compute_probability_threshold(vocabulary.keep_probabilities[row])});
  }
  if (vocabulary.noise_weights.size > 0) {
    noise_table = AliasTable(vocabulary.noise_weights, [&](Index row) { return hot_words.get_handle(row); });
    output_policy = {choose_output_merge_scale(thread_count), rate_classes.data(),
                     create_output_rates(vocabulary, config),
                     index_by_handle<char>(vocabulary.frozen_outputs, hot_words)};
  }
  if (vocabulary.tree.size == 0) return;

  const Index word_count = vocabulary.counts.size;
  const std::vector<Index> node_counts = compute_node_counts(vocabulary.tree, vocabulary.counts);
  hot_nodes =
      HotRows({node_counts.data(), word_count - 1}, choose_hot_row_count(thread_count, config.skipgram));
  node_policy.merge_scale = choose_output_merge_scale(thread_count);
  path_starts.push_back(0);
  for (Handle word = 0; word < hot_words.get_count() + word_count; ++word) {
    visit_path(vocabulary.tree, hot_words.get_row(word), [&](Index node, Index branch) {
      path_steps.push_back(2 * hot_nodes.get_handle(node) + static_cast<std::uint32_t>(branch));
    });
    path_starts.push_back(static_cast<Index>(path_steps.size()));
    max_path_length = std::max(max_path_length, get_path(word).size);
  }
}

}  // namespace minent::word2vec
