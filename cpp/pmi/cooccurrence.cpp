#include "pmi/cooccurrence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace minent::pmi {
namespace {

using kernels::Cell;

constexpr float kFullWeightCount = 100, kWeightPower = 0.75F;
constexpr Index kWordsPerTask = 16, kTasksPerBatch = 256;
constexpr Index kPrefetchDistance = 8;

struct Occurrence {
  Index position;
  std::uint32_t left_token_count, right_token_count;  // within the same sentence
};

class OccurrenceIndex {
 public:
  OccurrenceIndex(const Cooccurrence& source, Index begin, Index end, ThreadPool& pool)
      : begin_(begin), starts_(compute_starts(source.counts, begin, end)), occurrences_(starts_.back()) {
    std::vector<Index> next = starts_;
    const auto clamp_count = [](Index token_count) {
      return static_cast<std::uint32_t>(std::min<Index>(token_count, UINT32_MAX));
    };
    for (Index sentence = 0; sentence < source.text.get_sentence_count(); ++sentence) {
      const Index first = source.text.offsets[sentence], last = source.text.offsets[sentence + 1];
      for (Index position = first; position < last; ++position) {
        if (position % 65536 == 0) pool.throw_if_cancelled();
        const Index row = source.rows[source.text.ids[position]];
        if (row >= begin && row < end)
          occurrences_[next[row - begin]++] = {position, clamp_count(position - first),
                                               clamp_count(last - position - 1)};
      }
    }
  }

  Span<const Occurrence> get_occurrences(Index word) const {
    return {occurrences_.get() + starts_[word - begin_], starts_[word - begin_ + 1] - starts_[word - begin_]};
  }

 private:
  static std::vector<Index> compute_starts(Span<const Index> counts, Index begin, Index end) {
    std::vector<Index> starts(end - begin + 1);
    std::partial_sum(counts.data + begin, counts.data + end, starts.begin() + 1);
    return starts;
  }

  Index begin_;
  std::vector<Index> starts_;
  LargeArray<Occurrence> occurrences_;
};

// One thread's dense row of counts. Slot 0 counts the excluded tokens, so the inner loop needs no branch.
class RowCounter {
 public:
  explicit RowCounter(const Cooccurrence& source)
      : source_(source),
        slots_(source.rows.size),
        counts_(source.counts.size + 1),
        touched_(counts_.size() + 1) {
    std::transform(source.rows.begin(), source.rows.end(), slots_.begin(),
                   [](Index row) { return static_cast<std::uint32_t>(row + 1); });
  }

  void add_occurrence(const Occurrence& occurrence) {
    count_context(source_.text.ids.data + occurrence.position, occurrence.left_token_count, -1);
    count_context(source_.text.ids.data + occurrence.position, occurrence.right_token_count, 1);
  }

  // Appends the word's cells, with their counts as targets, and returns the row's sum.
  double flush_row(Index word, std::vector<Cell>& cells) {
    double sum = 0;
    for (; size_ > 0; --size_) {
      const std::uint32_t slot = touched_[size_ - 1];
      const Index count = std::exchange(counts_[slot], 0);
      if (slot == 0) continue;
      sum += static_cast<double>(count);
      if (slot <= word)
        cells.push_back({slot - 1, static_cast<std::uint32_t>(word), static_cast<float>(count), 0});
    }
    return sum;
  }

 private:
  void count_context(const TokenId* token, std::uint32_t available_count, int step) {
    Index size = size_;
    for (Index remaining_count = source_.window; remaining_count > 0 && available_count > 0;
         --available_count) {
      const std::uint32_t slot = slots_[*(token += step)];
      touched_[size] = slot;
      size += counts_[slot]++ == 0;
      remaining_count -= slot != 0;
    }
    size_ = size;
  }

  const Cooccurrence& source_;
  std::vector<std::uint32_t> slots_;  // by token id
  std::vector<Index> counts_;
  std::vector<std::uint32_t> touched_;
  Index size_ = 0;
};

}  // namespace

Buffer<Cell> count_cells(const Cooccurrence& source, Index begin, Index end, Span<double> sums,
                         ThreadPool& pool) {
  const OccurrenceIndex occurrences(source, begin, end, pool);
  std::vector<std::unique_ptr<RowCounter>> counters(pool.size());
  std::vector<std::vector<Cell>> task_cells(kTasksPerBatch);
  Buffer<Cell> cells;
  // Process the words in batches, so that the per-task buffers stay small and are concatenated in order.
  for (Index first = begin; first < end;) {
    const Index grain_size = std::min(kWordsPerTask, first / 64 + 1);
    const Index word_count = std::min(end - first, grain_size * kTasksPerBatch);
    pool.run_ranges(word_count, grain_size, [&](Index from, Index to, int worker) {
      if (!counters[worker]) counters[worker] = std::make_unique<RowCounter>(source);
      for (Index word = first + from; word < first + to; ++word) {
        const auto word_occurrences = occurrences.get_occurrences(word);
        for (Index i = 0; i < word_occurrences.size; ++i) {
          if (i % 4096 == 4095) pool.throw_if_cancelled(worker);
          const Index prefetch_position =
              word_occurrences[std::min(i + kPrefetchDistance, word_occurrences.size - 1)].position;
          prefetch_address(&source.text.ids[std::max<Index>(prefetch_position - 8, 0)]);
          prefetch_address(&source.text.ids[std::min(prefetch_position + 8, source.text.ids.size - 1)]);
          counters[worker]->add_occurrence(word_occurrences[i]);
        }
        sums[word] = counters[worker]->flush_row(word, task_cells[from / grain_size]);
      }
    });
    for (std::vector<Cell>& cell_buffer : task_cells) {
      std::copy(cell_buffer.begin(), cell_buffer.end(),
                cells.append_uninitialized(static_cast<Index>(cell_buffer.size())));
      cell_buffer.clear();
    }
    first += word_count;
  }

  pool.run_ranges(cells.size(), 1 << 16, [&](Index from, Index to, int) {
    for (Cell& cell : Span<Cell>{cells.data() + from, to - from}) {
      cell.weight = std::pow(std::min(cell.target / kFullWeightCount, 1.0F), kWeightPower);
      cell.target = std::log(static_cast<float>(cell.target / (sums[cell.first] * sums[cell.second])));
    }
  });
  return cells;
}

}  // namespace minent::pmi
