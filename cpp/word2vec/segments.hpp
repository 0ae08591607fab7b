// Splits a corpus into segments, the units of shuffling and of distribution among threads.
#pragma once

#include <algorithm>
#include <vector>

#include "corpus/text.hpp"

namespace minent::word2vec {

// Tokens [begin, end) are the center words. Their windows may extend into the rest of the sentence.
struct SentenceSegment {
  Index sentence;
  Index sentence_begin;
  Index begin;
  Index end;
  Index sentence_end;
};

// With S sentences, segment s < S is the start of sentence s, and usually all of it. The remaining segments
// are the continuations of long sentences.
class SegmentList {
 public:
  SegmentList(CorpusView text, bool whole_sentences)
      : offsets_(text.offsets),
        sentence_count_(text.get_sentence_count()),
        max_length_(whole_sentences ? text.ids.size : kMaxTokens) {
    for (Index s = 0; s < sentence_count_; ++s) {
      for (Index begin = offsets_[s] + max_length_; begin < offsets_[s + 1]; begin += max_length_) {
        continuations_.push_back({s, begin});
      }
    }
  }

  Index size() const { return sentence_count_ + static_cast<Index>(continuations_.size()); }

  SentenceSegment operator[](Index i) const {
    const auto [sentence, begin] =
        i < sentence_count_ ? SegmentStart{i, offsets_[i]} : continuations_[i - sentence_count_];
    const Index sentence_end = offsets_[sentence + 1];
    return {sentence, offsets_[sentence], begin, std::min(begin + max_length_, sentence_end), sentence_end};
  }

 private:
  static constexpr Index kMaxTokens = 256;

  struct SegmentStart {
    Index sentence;
    Index begin;
  };

  Span<const Index> offsets_;
  Index sentence_count_;
  Index max_length_;
  std::vector<SegmentStart> continuations_;
};

}  // namespace minent::word2vec
