#include "phrases/counts.hpp"

#include <array>
#include <numeric>
#include <utility>

namespace minent::phrases {
namespace {

// Batches insertions, so that the hash table's cache misses overlap.
class PhraseCounter {
 public:
  explicit PhraseCounter(ThreadPool& pool) : pool_(pool) {}

  void reserve(Index count) { table_.reserve(table_.get_keys().size() + count); }
  std::string& get_next_key() { return pending_[size_].phrase_key; }

  void add_count(Index count, std::size_t first_size, std::size_t last_size) {
    PendingEntry& next = pending_[size_];
    next.probe = KeyTable::Probe(next.phrase_key);
    next.count = count;
    next.split = {static_cast<std::uint32_t>(first_size), static_cast<std::uint32_t>(last_size)};
    table_.prefetch_slot(next.probe);
    if (++size_ == pending_.size()) flush_batch();
  }

  PhraseCounts release_counts() && {
    flush_batch();
    result_.keys = std::move(table_).release();
    return std::move(result_);
  }

 private:
  struct PendingEntry {
    std::string phrase_key;
    KeyTable::Probe probe;
    Index count = 0;
    std::array<std::uint32_t, 2> split{};
  };

  void flush_batch() {
    pool_.throw_if_cancelled();
    for (std::size_t i = 0; i < size_; ++i) {
      const Index id = table_.insert(pending_[i].probe);
      if (id == result_.counts.size()) {
        result_.counts.push_back(0);
        std::fill_n(result_.splits.append_uninitialized(2), 2, 0);
      }
      result_.counts[id] += pending_[i].count;
      if (result_.splits[2 * id] == 0) std::copy_n(pending_[i].split.begin(), 2, &result_.splits[2 * id]);
    }
    size_ = 0;
  }

  ThreadPool& pool_;
  KeyTable table_;
  PhraseCounts result_;
  std::array<PendingEntry, 64> pending_;
  std::size_t size_ = 0;
};

}  // namespace

PhraseCounts count_phrases(const CountsView& previous_counts, CorpusView text, KeysView keys,
                           Span<const Index> key_counts, const PhrasePattern& pattern, ThreadPool& pool) {
  PhraseCounter counter(pool);
  counter.reserve(previous_counts.keys.size() + keys.size());
  for (Index i = 0; i < previous_counts.keys.size(); ++i) {
    counter.get_next_key() = previous_counts.keys[i];
    counter.add_count(previous_counts.counts[i], previous_counts.splits[2 * i],
                      previous_counts.splits[2 * i + 1]);
  }
  std::vector<char> connector_flags(keys.size());
  for (Index id = 0; id < keys.size(); ++id) {
    connector_flags[id] = static_cast<char>(pattern.is_connector(keys[id]));
    if (connector_flags[id]) continue;
    counter.get_next_key() = keys[id];
    counter.add_count(key_counts[id], 0, 0);
  }
  const auto add_phrase = [&](const TokenId* words, Index last, Index count) {
    pattern.build_phrase(0, last, [&](Index index) { return keys[words[index]]; }, counter.get_next_key());
    counter.add_count(count, keys[words[0]].size(), keys[words[last]].size());
  };

  // Most candidates are two adjacent words, and most of those are duplicates. A counting sort by first word
  // finds the distinct pairs without hashing.
  std::vector<Index> starts(keys.size() + 1);
  std::partial_sum(key_counts.begin(), key_counts.end(), starts.begin() + 1);
  std::vector<Index> ends = starts;
  const LargeArray<TokenId> successors(text.ids.size);
  for (Index sentence_index = 0; sentence_index < text.get_sentence_count(); ++sentence_index) {
    for_each_candidate(
        text.offsets[sentence_index], text.offsets[sentence_index + 1],
        [&](Index index) { return connector_flags[text.ids[index]]; },
        [&](Index first, Index last) {
          if (last % 1024 == 0) pool.throw_if_cancelled();
          if (last == first + 1) {
            successors[ends[text.ids[first]]++] = text.ids[last];
          } else {
            add_phrase(&text.ids[first], last - first, 1);
          }
        });
  }

  std::vector<Index> successor_counts(keys.size());
  std::vector<Index> pair_counts;
  for (Index first = 0; first < keys.size(); ++first) {
    if (first % 16 == 0) pool.throw_if_cancelled();
    Index distinct_end = starts[first];
    for (Index index = starts[first]; index < ends[first]; ++index) {
      const TokenId second = successors[index];
      successors[distinct_end] = second;
      distinct_end += successor_counts[second]++ == 0;
    }
    ends[first] = distinct_end;
    for (Index index = starts[first]; index < distinct_end; ++index)
      pair_counts.push_back(std::exchange(successor_counts[successors[index]], 0));
  }
  counter.reserve(static_cast<Index>(pair_counts.size()));
  auto count = pair_counts.begin();
  for (Index first = 0; first < keys.size(); ++first) {
    for (Index index = starts[first]; index < ends[first]; ++index) {
      const TokenId pair[2] = {static_cast<TokenId>(first), successors[index]};
      add_phrase(pair, 1, *count++);
    }
  }
  return std::move(counter).release_counts();
}

}  // namespace minent::phrases
