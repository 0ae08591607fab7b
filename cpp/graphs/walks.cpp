#include "graphs/walks.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/random.hpp"

namespace minent::graphs {
namespace {

constexpr Index kStepsPerTask = 1 << 14;
// After kBaseAttempts + degree rejections, sampling falls back to a linear scan of the node's edges.
constexpr Index kBaseAttempts = 8;

// Uses rejection sampling (Yang et al., KnightKing, 2019), so it needs no alias table for each pair of edges.
class WalkSampler {
 public:
  WalkSampler(const Graph& graph, double p, double q, ThreadPool& pool)
      : graph_(graph),
        return_bias_(1 / p),
        outward_bias_(1 / q),
        bias_upper_bound_(std::max(1.0, outward_bias_)),
        bias_lower_bound_(std::min(1.0, outward_bias_)),
        cumulative_weights_(graph.weights.size) {
    pool.run_ranges(cumulative_weights_.empty() ? 0 : graph.get_node_count(), 1024,
                    [&](Index begin, Index end, int) {
                      for (Index node = begin; node < end; ++node) {
                        std::partial_sum(graph.weights.data + get_edge_begin(node),
                                         graph.weights.data + get_edge_end(node),
                                         cumulative_weights_.data() + get_edge_begin(node));
                      }
                    });
  }

  bool is_sink(TokenId node) const { return get_edge_begin(node) == get_edge_end(node); }

  TokenId sample_first_order(TokenId node, Random& random) const {
    if (cumulative_weights_.empty())
      return graph_.targets[get_edge_begin(node) + random.draw_integer(static_cast<std::uint32_t>(
                                                       get_edge_end(node) - get_edge_begin(node)))];
    const double* const cumulative_weights = cumulative_weights_.data();
    const double threshold = random.draw_uniform() * get_total_weight(node);
    const double* const selected_edge = std::upper_bound(
        cumulative_weights + get_edge_begin(node), cumulative_weights + get_edge_end(node) - 1, threshold);
    return graph_.targets[selected_edge - cumulative_weights];
  }

  TokenId sample_second_order(TokenId previous, TokenId node, Random& random) const {
    // The part of the return edge's bias that exceeds the upper bound is sampled separately, so that a small
    // p does not increase the rejection rate.
    const Index return_edge = return_bias_ > bias_upper_bound_ ? find_edge(node, previous) : -1;
    const double excess = return_edge < 0 ? 0
                                          : (return_bias_ - bias_upper_bound_) * get_weight(return_edge) /
                                                get_total_weight(node);
    for (Index attempts_left = kBaseAttempts + get_edge_end(node) - get_edge_begin(node); attempts_left > 0;
         --attempts_left) {
      const double threshold = random.draw_uniform() * (bias_upper_bound_ + excess);
      if (threshold >= bias_upper_bound_) return previous;
      const TokenId candidate = sample_first_order(node, random);
      if ((candidate != previous && threshold < bias_lower_bound_) ||
          threshold < compute_bias(previous, candidate))
        return candidate;
    }
    return sample_by_scan(previous, node, random);
  }

 private:
  Index get_edge_begin(Index node) const { return graph_.starts[node]; }
  Index get_edge_end(Index node) const { return graph_.starts[node + 1]; }
  double get_weight(Index index) const { return cumulative_weights_.empty() ? 1 : graph_.weights[index]; }
  double get_total_weight(TokenId node) const {
    return cumulative_weights_.empty() ? double(get_edge_end(node) - get_edge_begin(node))
                                       : cumulative_weights_[get_edge_end(node) - 1];
  }
  double compute_bias(TokenId previous, TokenId candidate) const {
    return candidate == previous ? return_bias_ : find_edge(previous, candidate) >= 0 ? 1 : outward_bias_;
  }

  // Returns the edge's index, or -1, by branchless binary search. `from` must have at least one edge.
  Index find_edge(TokenId from, TokenId to) const {
    Index index = get_edge_begin(from);
    for (Index size = get_edge_end(from) - index; size > 1; size -= size / 2) {
      index += graph_.targets[index + size / 2] <= to ? size / 2 : 0;
    }
    return graph_.targets[index] == to ? index : -1;
  }

  TokenId sample_by_scan(TokenId previous, TokenId node, Random& random) const {
    TokenId selected = 0;
    double total_mass = 0;
    for (Index index = get_edge_begin(node); index < get_edge_end(node); ++index) {
      const double mass = get_weight(index) * compute_bias(previous, graph_.targets[index]);
      total_mass += mass;
      if (random.draw_uniform() * total_mass <= mass) selected = graph_.targets[index];
    }
    return selected;
  }

  const Graph& graph_;
  double return_bias_, outward_bias_, bias_upper_bound_, bias_lower_bound_;
  std::vector<double> cumulative_weights_;  // prefix sums within each node
};

}  // namespace

EncodedCorpus generate_random_walks(const Graph& graph, const WalkConfig& config, ThreadPool& pool) {
  const WalkSampler sampler(graph, config.p, config.q, pool);
  const Index walk_count = graph.get_node_count() * config.walks_per_node;
  EncodedCorpus corpus;
  TokenId* const ids = corpus.ids.append_uninitialized(walk_count * config.length);
  Index* const offsets = corpus.offsets.append_uninitialized(walk_count + 1);

  pool.run_ranges(
      walk_count, divide_rounding_up(kStepsPerTask, config.length), [&](Index begin, Index end, int) {
        for (Index walk_index = begin; walk_index < end; ++walk_index) {
          Random random(config.seed, walk_index);
          TokenId* const path = ids + walk_index * config.length;
          path[0] = static_cast<TokenId>(walk_index % graph.get_node_count());
          Index size = 1;
          for (; size < config.length && !sampler.is_sink(path[size - 1]); ++size) {
            path[size] = size == 1 ? sampler.sample_first_order(path[0], random)
                                   : sampler.sample_second_order(path[size - 2], path[size - 1], random);
          }
          offsets[walk_index + 1] = size;
        }
      });

  offsets[0] = 0;
  corpus.counts.resize(graph.get_node_count());
  // Compact the walks, because those that reached a sink are shorter than config.length.
  for (Index walk_index = 0; walk_index < walk_count; ++walk_index) {
    if (walk_index % 1024 == 0) pool.throw_if_cancelled();
    for (Index i = 0; i < offsets[walk_index + 1]; ++i) {
      const TokenId node = ids[walk_index * config.length + i];
      ids[offsets[walk_index] + i] = node;
      ++corpus.counts[node];
    }
    offsets[walk_index + 1] += offsets[walk_index];
  }
  corpus.ids.truncate(offsets[walk_count]);
  return corpus;
}

}  // namespace minent::graphs
