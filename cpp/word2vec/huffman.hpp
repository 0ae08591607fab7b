// The tree of hierarchical softmax.
#pragma once

#include <cstdint>
#include <vector>

#include "base/views.hpp"

namespace minent::word2vec {

// A tree over V words has V - 1 inner nodes, each with a row of weights. It is stored as 2V - 1 links, first
// those of the words and then those of the inner nodes. A link is 2 * parent + branch, or kNoParent.
using Link = std::int64_t;
constexpr Link kNoParent = -1;

// Returns the tree with the minimum count-weighted depth. Inner nodes are in descending order of count.
std::vector<Link> build_huffman_tree(Span<const Index> counts);

// Adds the words of `counts` that `tree` lacks. They form one subtree, which is attached where it increases
// the total code length least. Existing nodes keep their indices and branches.
std::vector<Link> extend_huffman_tree(Span<const Link> tree, Span<const Index> counts);

// Returns the total count of the words below each inner node.
std::vector<Index> compute_node_counts(Span<const Link> tree, Span<const Index> counts);

// Calls visit(node, branch) for each inner node from a word up to the root.
template <class Visit>
void visit_path(Span<const Link> tree, Index word, const Visit& visit) {
  const Index word_count = (tree.size + 1) / 2;
  for (Link link = tree[word]; link != kNoParent; link = tree[word_count + link / 2])
    visit(link / 2, link % 2);
}

}  // namespace minent::word2vec
