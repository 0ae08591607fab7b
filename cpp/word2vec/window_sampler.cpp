#include "word2vec/window_sampler.hpp"

#include <algorithm>

#include "base/memory.hpp"

namespace minent::word2vec {

const WindowBatch& WindowSampler::sample_windows(Span<const SentenceSegment> segments, Random& random) {
  prefetch_tokens(segments);
  batch_.words.clear();
  batch_.windows.clear();
  batch_.max_window_size = batch_.center_count = 0;
  for (const SentenceSegment& segment : segments) add_segment(segment, Random(random.draw_uint64()));
  return batch_;
}

void WindowSampler::prefetch_tokens(Span<const SentenceSegment> segments) const {
  for (const SentenceSegment& segment : segments) {
    for (Index i = segment.begin; i < segment.end; i += kLineFloats) prefetch_address(&text_.ids[i]);
  }
  for (const SentenceSegment& segment : segments) {
    for (Index i = segment.begin; i < segment.end; ++i) prefetch_address(&tables_.tokens[text_.ids[i]]);
  }
}

void WindowSampler::add_segment(const SentenceSegment& segment, Random random) {
  std::vector<Handle>& words = batch_.words;
  std::vector<Window>& windows = batch_.windows;
  const auto count_words = [&] { return static_cast<Index>(words.size()); };
  const auto sample_keep = [&](SamplingTables::Token token) -> int {
    return int{random.draw_uint32() <= token.keep_threshold} & int{token.word != SamplingTables::kUnknown};
  };
  // If the segment is part of a longer sentence, this appends the context beyond one of its ends.
  const auto append_margin = [&](Index from, Index stop, Index step) {
    const Index max_size = count_words() + config_.window;
    for (Index index = from; index != stop && count_words() < max_size; index += step) {
      const SamplingTables::Token token = tables_.tokens[text_.ids[index]];
      if (sample_keep(token)) words.push_back(token.word);
    }
  };

  const Index first = count_words();

  // Subsampling is branchless, because its outcome is random and would be mispredicted.
  Index end_center = first;
  words.resize(first + segment.end - segment.begin);
  Handle* const kept_words = words.data();
  const SamplingTables::Token* const tokens = tables_.tokens.data();
  for (const TokenId id : Span<const TokenId>{&text_.ids[segment.begin], segment.end - segment.begin}) {
    const SamplingTables::Token token = tokens[id];
    kept_words[end_center] = token.word;
    end_center += sample_keep(token);
  }
  words.resize(end_center);
  if (end_center == first) return;
  batch_.center_count += end_center - first;
  if (config_.context == ContextMode::kShuffled) {
    for (Index i = 1; i < end_center - first; ++i) {
      std::swap(words[first + i], words[first + random.draw_integer(static_cast<std::uint32_t>(i + 1))]);
    }
  }

  append_margin(segment.begin - 1, segment.sentence_begin - 1, -1);
  Index first_center = first + count_words() - end_center;
  std::reverse(words.begin() + end_center, words.end());
  std::rotate(words.begin() + first, words.begin() + end_center, words.end());
  end_center = count_words();

  append_margin(segment.end, segment.sentence_end, 1);
  const Index end = count_words();
  if (end - first < 2 && !keeps_empty_windows_) return;
  batch_.max_window_size =
      std::max(batch_.max_window_size, std::min(end - first, Index{2} * config_.window + 1));
  const bool has_right_context = config_.context != ContextMode::kPreceding;
  if (!has_right_context && first_center == first) ++first_center;
  auto next = static_cast<Index>(windows.size());
  windows.resize(next + end_center - first_center);
  for (Index center = first_center; center < end_center; ++center) {
    const Index radius = config_.shrink_windows ? 1 + random.draw_integer(config_.window) : config_.window;
    windows[next++] = {std::max(first, center - radius), center,
                       std::min(end, center + radius * Index{has_right_context} + 1), segment.sentence};
  }
}

}  // namespace minent::word2vec
