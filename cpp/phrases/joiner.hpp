// Scores candidate phrases, and joins those above a threshold.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/thread_pool.hpp"
#include "phrases/counts.hpp"

namespace minent::phrases {

// Computes a score from the counts of the first word, the last word and the phrase.
using Scorer = std::function<double(Index first, Index last, Index phrase_count)>;

// `name` is "default", "npmi" or "word2phrase". `distinct_count` is the number of distinct words and
// candidate phrases, and `token_count` is the corpus size.
Scorer make_scorer(const std::string& name, double min_count, double distinct_count, double token_count);

class PhraseJoiner {
 public:
  // `counts` may omit keys that are too rare to be part of a phrase. If the score never decreases with the
  // phrase count (`is_monotonic`), an upper bound rejects most candidates without a table lookup.
  PhraseJoiner(const CountsView& counts, PhrasePattern pattern, Scorer scorer, bool is_monotonic,
               double threshold);

  // Calls emit(position, phrase, score) for each phrase, and with an empty phrase for each other token.
  void analyze_sentence(KeysView sentence,
                        const std::function<void(Index, std::string_view, double)>& emit) const;

  EncodedCorpus join_corpus(CorpusView text, KeysView keys, ThreadPool& pool) const;

  // Returns each key's score as a phrase, or negative infinity for single words.
  std::vector<double> score_phrases(const CountsView& counts) const;

 private:
  struct WordStatistics {
    Index count = 0;
    Index max_prefix_count = 0;  // the highest count of a key that starts with the word
    Index max_suffix_count = 0;
    bool is_connector = false;
  };

  WordStatistics look_up_word(std::string_view key_text) const;
  void bound_phrase_counts();
  std::vector<WordStatistics> look_up_words(KeysView keys) const;
  template <class GetId, class OnPhrase>
  void find_phrases(Index begin, Index end, const GetId& get_id, KeysView keys,
                    const std::vector<WordStatistics>& words, const OnPhrase& on_phrase) const;

  KeyTable table_;
  std::vector<WordStatistics> entries_;
  PhrasePattern pattern_;
  Scorer scorer_;
  bool use_score_bound_;
  double threshold_;
};

}  // namespace minent::phrases
