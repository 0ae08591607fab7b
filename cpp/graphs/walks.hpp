// node2vec's second-order random walks (Grover and Leskovec, 2016).
//
// After a step from t to v, the walk moves to x with a probability proportional to weight(v, x) times
//
//     1 / p if x = t,      1 if there is an edge from t to x,      1 / q otherwise.
#pragma once

#include <cstdint>

#include "base/thread_pool.hpp"
#include "corpus/text.hpp"

namespace minent::graphs {

// Node v's edges are [starts[v], starts[v + 1]), sorted by target and without duplicates.
struct Graph {
  Span<const Index> starts;
  Span<const TokenId> targets;
  Span<const double> weights;  // positive; empty if all are equal

  Index get_node_count() const { return starts.size - 1; }
};

struct WalkConfig {
  double p;
  double q;
  Index length;  // in nodes; a walk ends early at a node without outgoing edges
  Index walks_per_node;
  std::uint64_t seed;
};

// Walk w starts at node w % node count. The result has no keys, and is independent of the thread count.
EncodedCorpus generate_random_walks(const Graph& graph, const WalkConfig& config, ThreadPool& pool);

}  // namespace minent::graphs
