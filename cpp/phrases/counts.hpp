// Counts words and candidate phrases.
//
// As in gensim, both are keyed by their joined text, so the token "new_york" and the pair "new york" share a
// count.
#pragma once

#include <cstdint>
#include <vector>

#include "base/thread_pool.hpp"
#include "corpus/text.hpp"
#include "phrases/pattern.hpp"

namespace minent::phrases {

// splits[2 i] and splits[2 i + 1] are the byte lengths of the first and last word of the first phrase that
// produced key i, or 0 if the key has only occurred as a single word.
struct CountsView {
  KeysView keys;
  Span<const Index> counts;
  Span<const std::uint32_t> splits;
};

struct PhraseCounts {
  KeyList keys;
  Buffer<Index> counts;
  Buffer<std::uint32_t> splits;
};

// Returns the sum of `previous_counts` and the counts of `text`.
PhraseCounts count_phrases(const CountsView& previous_counts, CorpusView text, KeysView keys,
                           Span<const Index> key_counts, const PhrasePattern& pattern, ThreadPool& pool);

}  // namespace minent::phrases
