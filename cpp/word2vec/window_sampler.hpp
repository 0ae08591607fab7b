// Converts sentence segments to training windows: subsampling, then a random radius around each word.
#pragma once

#include <vector>

#include "base/random.hpp"
#include "corpus/text.hpp"
#include "word2vec/config.hpp"
#include "word2vec/sampling_tables.hpp"
#include "word2vec/segments.hpp"

namespace minent::word2vec {

// Indices into WindowBatch::words. The context is [first, end) without the center.
struct Window {
  Index first;
  Index center;
  Index end;
  Index sentence;  // its index in the corpus
};

struct WindowBatch {
  std::vector<Handle> words;
  std::vector<Window> windows;
  Index max_window_size = 0;  // an upper bound on end - first
  Index center_count = 0;
};

class WindowSampler {
 public:
  // With `keeps_empty_windows`, a word without neighbors gets a window too, for its document to predict it.
  WindowSampler(const TrainingConfig& config, const SamplingTables& tables, CorpusView text,
                bool keeps_empty_windows)
      : config_(config), tables_(tables), text_(text), keeps_empty_windows_(keeps_empty_windows) {}

  // The result is valid until the next call.
  const WindowBatch& sample_windows(Span<const SentenceSegment> segments, Random& random);

 private:
  void prefetch_tokens(Span<const SentenceSegment> segments) const;
  void add_segment(const SentenceSegment& segment, Random random);

  const TrainingConfig& config_;
  const SamplingTables& tables_;
  CorpusView text_;
  bool keeps_empty_windows_;
  WindowBatch batch_;
};

}  // namespace minent::word2vec
