// Immutable per-word tables for the training loop: subsampling thresholds, noise distribution, Huffman paths.
#pragma once

#include <cstdint>
#include <vector>

#include "base/alias_table.hpp"
#include "base/views.hpp"
#include "word2vec/config.hpp"
#include "word2vec/huffman.hpp"
#include "word2vec/row_cache.hpp"

namespace minent::word2vec {

struct Vocabulary {
  Span<const Index> rows;                          // by token id; -1 where the token is not in the vocabulary
  Span<const Index> counts;                        // by row, as are the next two members
  Span<const double> keep_probabilities;           // probability that subsampling keeps a token
  Span<const double> noise_weights;                // unnormalized; empty without negative sampling
  Span<const Link> tree;                           // empty without hierarchical softmax
  Span<const bool> frozen_inputs, frozen_outputs;  // rows that must not change; empty if there are none
  Span<const std::uint8_t> rate_classes;           // by row
  // By rate class: the factors of the learning rate for input vectors, and for those of negative sampling.
  Span<const float> input_rate_factors, output_rate_factors;
};

struct SamplingTables {
  static constexpr Handle kUnknown = UINT32_MAX;

  struct Token {
    Handle word;
    std::uint32_t keep_threshold;
  };

  SamplingTables(const Vocabulary& vocabulary, int thread_count, const TrainingConfig& config);
  SamplingTables(const SamplingTables&) = delete;  // the policies point to rate_classes
  SamplingTables& operator=(const SamplingTables&) = delete;

  // Returns the path from the word to the root, with each step encoded as 2 * node handle + branch.
  Span<const std::uint32_t> get_path(Handle word) const {
    return {path_steps.data() + path_starts[word], path_starts[word + 1] - path_starts[word]};
  }

  HotRows hot_words, hot_nodes;
  std::vector<std::uint8_t> rate_classes;  // by handle
  UpdatePolicy input_policy, output_policy, node_policy;
  std::vector<Token> tokens;  // by token id
  AliasTable noise_table;
  Index max_path_length = 0;
  std::vector<Index> path_starts;
  std::vector<std::uint32_t> path_steps;
};

}  // namespace minent::word2vec
