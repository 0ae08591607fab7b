#include "phrases/joiner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace minent::phrases {
namespace {

constexpr double kRejectedScore = -std::numeric_limits<double>::infinity();
constexpr Index kTokensPerTask = 1 << 16;

}  // namespace

Scorer make_scorer(const std::string& name, double min_count, double distinct_count, double token_count) {
  if (name == "npmi") {  // ln(p(ab) / (p(a) p(b))) / -ln p(ab) (Bouma, 2009)
    return [=](Index first, Index last, Index phrase_count) {
      const double pa = double(first) / token_count, pb = double(last) / token_count;
      const double pab = double(phrase_count) / token_count;
      return double(phrase_count) < min_count ? kRejectedScore : std::log(pab / (pa * pb)) / -std::log(pab);
    };
  }
  // Mikolov et al. (2013). gensim scales by the number of distinct keys, and word2phrase by the token count.
  const double scale = name == "default" ? distinct_count : token_count;
  return [=](Index first, Index last, Index phrase_count) {
    return (double(phrase_count) - min_count) / (double(first) * double(last)) * scale;
  };
}

PhraseJoiner::PhraseJoiner(const CountsView& counts, PhrasePattern pattern, Scorer scorer, bool is_monotonic,
                           double threshold)
    : pattern_(std::move(pattern)),
      scorer_(std::move(scorer)),
      use_score_bound_(is_monotonic && !pattern_.get_delimiter().empty()),
      threshold_(threshold) {
  table_.reserve(counts.keys.size());
  entries_.resize(counts.keys.size());
  for (Index i = 0; i < counts.keys.size(); ++i) {
    entries_[table_.insert(KeyTable::Probe(counts.keys[i]))].count = counts.counts[i];
  }
  if (use_score_bound_) bound_phrase_counts();
}

// Computes max_prefix_count and max_suffix_count. Words may contain the delimiter, so every occurrence of it
// in a key is a possible word boundary.
void PhraseJoiner::bound_phrase_counts() {
  const std::string& delimiter = pattern_.get_delimiter();
  // Testing the size first avoids hashing every prefix of a key with thousands of connectors.
  std::vector<bool> is_key_size;
  for (Index entry = 0; entry < table_.get_keys().size(); ++entry) {
    const std::size_t size = table_.get_keys()[entry].size();
    is_key_size.resize(std::max(is_key_size.size(), size + 1));
    is_key_size[size] = true;
  }
  for (Index entry = 0; entry < table_.get_keys().size(); ++entry) {
    const std::string_view key = table_.get_keys()[entry];
    const auto update_bound = [&](std::string_view key_text, Index WordStatistics::* max_count) {
      if (!is_key_size[key_text.size()]) return;
      const TokenId word = table_.find(KeyTable::Probe(key_text));
      if (word != KeyTable::kAbsent)
        entries_[word].*max_count = std::max(entries_[word].*max_count, entries_[entry].count);
    };
    for (std::size_t index = key.find(delimiter); index != std::string_view::npos;
         index = key.find(delimiter, index + 1)) {
      update_bound(key.substr(0, index), &WordStatistics::max_prefix_count);
      update_bound(key.substr(index + delimiter.size()), &WordStatistics::max_suffix_count);
    }
  }
}

PhraseJoiner::WordStatistics PhraseJoiner::look_up_word(std::string_view key_text) const {
  const TokenId entry = table_.find(KeyTable::Probe(key_text));
  WordStatistics word = entry == KeyTable::kAbsent ? WordStatistics{} : entries_[entry];
  word.is_connector = pattern_.is_connector(key_text);
  return word;
}

std::vector<PhraseJoiner::WordStatistics> PhraseJoiner::look_up_words(KeysView keys) const {
  std::vector<WordStatistics> words(keys.size());
  for (Index id = 0; id < keys.size(); ++id) words[id] = look_up_word(keys[id]);
  return words;
}

// Calls on_phrase(first, last, entry, score) for each phrase in the tokens get_id(begin) ... get_id(end - 1).
template <class GetId, class OnPhrase>
void PhraseJoiner::find_phrases(Index begin, Index end, const GetId& get_id, KeysView keys,
                                const std::vector<WordStatistics>& words, const OnPhrase& on_phrase) const {
  struct Candidate {
    Index first;
    Index last;
    std::string key_text;
    KeyTable::Probe probe;
  };
  // Lookups are batched, so that the hash table's cache misses overlap.
  std::array<Candidate, 16> batch;
  std::size_t pending_count = 0;
  Index last_joined_index = -1;
  const auto flush_batch = [&] {
    for (std::size_t i = 0; i < pending_count; ++i) {
      const auto& [first, last, key_text, probe] = batch[i];
      const TokenId entry = first == last_joined_index ? KeyTable::kAbsent : table_.find(probe);
      if (entry == KeyTable::kAbsent) continue;
      const double score =
          scorer_(words[get_id(first)].count, words[get_id(last)].count, entries_[entry].count);
      if (score > threshold_) {
        last_joined_index = last;
        on_phrase(first, last, entry, score);
      }
    }
    pending_count = 0;
  };
  for_each_candidate(
      begin, end, [&](Index index) { return words[get_id(index)].is_connector; },
      [&](Index first, Index last) {
        const WordStatistics &a = words[get_id(first)], &b = words[get_id(last)];
        if (a.count == 0 || b.count == 0) return;
        if (use_score_bound_ &&
            scorer_(a.count, b.count, std::min(a.max_prefix_count, b.max_suffix_count)) <= threshold_)
          return;
        Candidate& next = batch[pending_count];
        next.first = first;
        next.last = last;
        pattern_.build_phrase(first, last, [&](Index index) { return keys[get_id(index)]; }, next.key_text);
        next.probe = KeyTable::Probe(next.key_text);
        table_.prefetch_slot(next.probe);
        if (++pending_count == batch.size()) flush_batch();
      });
  flush_batch();
}

void PhraseJoiner::analyze_sentence(KeysView sentence,
                                    const std::function<void(Index, std::string_view, double)>& emit) const {
  Index next = 0;
  find_phrases(
      0, sentence.size(), [](Index index) { return index; }, sentence, look_up_words(sentence),
      [&](Index first, Index last, TokenId entry, double score) {
        while (next < first) emit(next++, {}, 0);
        emit(first, table_.get_keys()[entry], score);
        next = last + 1;
      });
  while (next < sentence.size()) emit(next++, {}, 0);
}

EncodedCorpus PhraseJoiner::join_corpus(CorpusView text, KeysView keys, ThreadPool& pool) const {
  struct Phrase {
    Index first;
    std::uint32_t size;
    TokenId entry;
  };
  const std::vector<WordStatistics> words = look_up_words(keys);
  const Index grain_size = kTokensPerTask * text.get_sentence_count() / std::max<Index>(text.ids.size, 1) + 1;
  std::vector<std::vector<Phrase>> task_phrases(divide_rounding_up(text.get_sentence_count(), grain_size));
  pool.run_ranges(text.get_sentence_count(), grain_size, [&](Index begin, Index end, int worker) {
    std::vector<Phrase> phrases;
    for (Index sentence_index = begin; sentence_index < end; ++sentence_index) {
      find_phrases(
          text.offsets[sentence_index], text.offsets[sentence_index + 1],
          [&](Index index) { return text.ids[index]; }, keys, words,
          [&](Index first, Index last, TokenId entry, double) {
            phrases.push_back({first, static_cast<std::uint32_t>(last - first + 1), entry});
            if (phrases.size() % 256 == 0) pool.throw_if_cancelled(worker);
          });
    }
    task_phrases[begin / grain_size] = std::move(phrases);
  });

  // Assign new token ids. A phrase may have the same text as an existing token, and then shares its id.
  EncodedCorpus joined;
  KeyTable output_table;
  std::vector<TokenId> word_output_ids(keys.size(), KeyTable::kAbsent),
      phrase_output_ids(entries_.size(), KeyTable::kAbsent);
  const auto append_token = [&](std::vector<TokenId>& output_ids, KeysView source_keys, TokenId id) {
    if (output_ids[id] == KeyTable::kAbsent) {
      output_ids[id] = output_table.insert(KeyTable::Probe(source_keys[id]));
      joined.counts.resize(output_table.get_keys().size());
    }
    joined.ids.push_back(output_ids[id]);
    ++joined.counts[output_ids[id]];
  };
  joined.offsets.push_back(0);
  auto phrase = std::vector<Phrase>::const_iterator();
  for (Index sentence_index = 0; sentence_index < text.get_sentence_count(); ++sentence_index) {
    const std::vector<Phrase>& phrases = task_phrases[sentence_index / grain_size];
    if (sentence_index % grain_size == 0) {
      pool.throw_if_cancelled();
      phrase = phrases.begin();
    }
    for (Index index = text.offsets[sentence_index]; index < text.offsets[sentence_index + 1];) {
      if (phrase != phrases.end() && phrase->first == index) {
        append_token(phrase_output_ids, table_.get_keys().get_view(), phrase->entry);
        index += (phrase++)->size;
      } else {
        append_token(word_output_ids, keys, text.ids[index++]);
      }
    }
    joined.offsets.push_back(joined.ids.size());
  }
  joined.keys = std::move(output_table).release();
  return joined;
}

std::vector<double> PhraseJoiner::score_phrases(const CountsView& counts) const {
  std::vector<double> scores(counts.keys.size(), kRejectedScore);
  for (Index i = 0; i < counts.keys.size(); ++i) {
    const std::string_view key = counts.keys[i];
    const std::size_t first_size = counts.splits[2 * i], last_size = counts.splits[2 * i + 1];
    if (first_size == 0) continue;
    const Index first = look_up_word(key.substr(0, first_size)).count;
    const Index last = look_up_word(key.substr(key.size() - last_size)).count;
    if (first > 0 && last > 0) scores[i] = scorer_(first, last, counts.counts[i]);
  }
  return scores;
}

}  // namespace minent::phrases
