#include "word2vec/huffman.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace minent::word2vec {

// The two-queue algorithm (van Leeuwen, 1976): one queue holds the sorted words, and the other holds the
// inner nodes, which are created in sorted order.
std::vector<Link> build_huffman_tree(Span<const Index> counts) {
  const Index word_count = counts.size;
  std::vector<Index> words_by_count(word_count);
  std::iota(words_by_count.rbegin(), words_by_count.rend(), 0);
  std::stable_sort(words_by_count.begin(), words_by_count.end(),
                   [&](Index a, Index b) { return counts[a] < counts[b]; });

  std::vector<Link> tree(2 * word_count - 1, kNoParent);
  std::vector<Index> node_counts(word_count - 1);
  Index next_word = 0, next_node = word_count - 2;
  for (Index node = word_count - 2; node >= 0; --node) {
    for (const int branch : {0, 1}) {
      const bool take_word =
          next_word < word_count &&
          (next_node == node || counts[words_by_count[next_word]] <= node_counts[next_node]);
      node_counts[node] += take_word ? counts[words_by_count[next_word]] : node_counts[next_node];
      const Index child = take_word ? words_by_count[next_word++] : word_count + next_node--;
      tree[child] = 2 * node + branch;
    }
  }
  return tree;
}

std::vector<Index> compute_node_counts(Span<const Link> tree, Span<const Index> counts) {
  std::vector<Index> node_counts(tree.size / 2);
  for (Index word = 0; word <= tree.size / 2; ++word) {
    visit_path(tree, word, [&](Index node, Index) { node_counts[node] += counts[word]; });
  }
  return node_counts;
}

std::vector<Link> extend_huffman_tree(Span<const Link> tree, Span<const Index> counts) {
  const Index old_word_count = (tree.size + 1) / 2, word_count = counts.size;
  const Span<const Index> new_counts{counts.data + old_word_count, word_count - old_word_count};
  const double new_token_count = std::accumulate(new_counts.begin(), new_counts.end(), 0.0);
  const std::vector<Index> node_counts = compute_node_counts(tree, counts);

  // Inserting the junction above a word or node adds one bit to the code of every word below it, and adds its
  // depth to the code of every new word. Choose the position with the lowest total cost.
  Index insertion_index = 0;
  double best_cost = std::numeric_limits<double>::infinity();
  for (Index index = 0; index < tree.size; ++index) {
    auto cost =
        static_cast<double>(index < old_word_count ? counts[index] : node_counts[index - old_word_count]);
    visit_path(tree, index, [&](Index, Index) { cost += new_token_count; });
    if (cost < best_cost) {
      best_cost = cost;
      insertion_index = index;
    }
  }

  const Index junction_node = word_count - 2;
  std::vector<Link> subtree = build_huffman_tree(new_counts);
  for (Link& link : subtree)
    link = link == kNoParent ? 2 * junction_node + 1 : link + 2 * (old_word_count - 1);
  std::vector<Link> extended_tree(tree.begin(), tree.end());
  extended_tree.insert(extended_tree.end(), subtree.begin() + new_counts.size, subtree.end());
  extended_tree.push_back(std::exchange(extended_tree[insertion_index], 2 * junction_node));
  extended_tree.insert(extended_tree.begin() + old_word_count, subtree.begin(),
                       subtree.begin() + new_counts.size);
  return extended_tree;
}

}  // namespace minent::word2vec
