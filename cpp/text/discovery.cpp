#include "text/discovery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

#include "corpus/key_table.hpp"
#include "corpus/whitespace.hpp"
#include "text/viterbi.hpp"

namespace minent::text {
namespace {

constexpr int kMaxWordUnits = 6;
constexpr TokenId kBoundary = 0;
// Variations are fixed-point numbers, which halves their memory and makes their sums exact in any order.
// An entropy is at most ln 2^31, so they fit.
constexpr double kFixedPointScale = 1024;

// The variation of each n-gram that starts at one position, by its length - 1.
using Variations = std::array<std::int16_t, kMaxWordUnits>;

// The runs of units that can form words, with kBoundary before and after each run.
struct UnitSequence {
  std::vector<TokenId> ids{kBoundary};
  KeyTable units;
  std::vector<float> syllable_counts{0};  // by id
};

UnitSequence encode_units(std::string_view text, const CharacterTable& characters, ThreadPool& pool) {
  UnitSequence sequence;
  sequence.units.insert(KeyTable::Probe(""));
  const auto end_run = [&] {
    if (sequence.ids.back() != kBoundary) sequence.ids.push_back(kBoundary);
  };
  std::uint16_t step_count = 0;
  const auto add_run = [&](std::string_view run) {
    for (std::size_t begin = 0; begin < run.size();) {
      if (++step_count == 0) pool.throw_if_cancelled();
      const Unit unit = characters.read_unit(run, begin);
      if (unit.syllable_count > 0) {
        sequence.ids.push_back(sequence.units.insert(KeyTable::Probe(run.substr(begin, unit.end - begin))));
        sequence.syllable_counts.resize(sequence.units.get_keys().size(), unit.syllable_count);
      } else {
        end_run();
      }
      begin = unit.end;
    }
    end_run();
  };
  split_words(text, add_run, [](std::size_t) {});
  return sequence;
}

// The mean and standard deviation of the variations of the distinct n-grams of one length.
struct alignas(kCacheLine) Moments {
  Index count = 0, sum = 0, square_sum = 0;

  void add(const Moments& other) {
    count += other.count;
    sum += other.sum;
    square_sum += other.square_sum;
  }
  double compute_mean() const { return double(sum) / double(std::max<Index>(count, 1)); }
  double compute_deviation() const {
    const double mean = compute_mean();
    return std::sqrt(std::max(double(square_sum) / double(std::max<Index>(count, 1)) - mean * mean, 1.0));
  }
};

// The variation of the entropy on one side of every n-gram. Sorting positions by one unit after another
// groups the occurrences of each n-gram, so no table of n-grams is needed.
class BranchingEntropy {
 public:
  // `step` is 1 for the unit after an n-gram, and -1 for the unit before it.
  BranchingEntropy(const UnitSequence& sequence, int step, ThreadPool& pool)
      : ids_(sequence.ids), step_(step), pool_(pool), variations_(ids_.size()), moments_(pool.size()) {
    const Index unit_count = sequence.units.get_keys().size();
    std::vector<Index> starts(unit_count + 1);
    for (const TokenId id : ids_) ++starts[id + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Index> cursors = starts;
    std::vector<Occurrence> occurrences(ids_.size());
    for (std::uint32_t position = 0; position < ids_.size(); ++position)
      occurrences[cursors[ids_[position]]++].position = position;
    pool.run_tasks(unit_count - 1, [&](Index task, int worker) {
      visit_ngram(occurrences.data() + starts[task + 1], occurrences.data() + starts[task + 2], 1, 0, worker);
    });
    for (int index = 0; index < kMaxWordUnits; ++index) {
      Moments total;
      for (const auto& worker_moments : moments_) total.add(worker_moments[index]);
      means_[index] = total.compute_mean();
      scales_[index] = 1 / total.compute_deviation();
    }
  }

  // Returns the variation of the n-gram at `position`, standardized among those of its length.
  double get_score(Index position, Index length) const {
    return (variations_[position][length - 1] - means_[length - 1]) * scales_[length - 1];
  }

 private:
  struct Occurrence {
    TokenId next_id;
    std::uint32_t position;  // of the n-gram's first unit, or leftward of its last
  };

  // Calls visit(first, last) for each range with one next unit. Every boundary counts as a distinct unit.
  template <class Visit>
  static void visit_branches(Occurrence* begin, Occurrence* end, const Visit& visit) {
    while (begin < end) {
      Occurrence* last = begin + 1;
      while (last < end && last->next_id == begin->next_id && last->next_id != kBoundary) ++last;
      visit(begin, last);
      begin = last;
    }
  }

  // Records the variation of the n-gram with these occurrences, and then those of its extensions.
  void visit_ngram(Occurrence* begin, Occurrence* end, int length, double prefix_entropy, int worker) {
    if (end - begin > 1000) pool_.throw_if_cancelled(worker);
    std::for_each(begin, end, [&](Occurrence& o) { o.next_id = ids_[Index{o.position} + step_ * length]; });
    std::sort(begin, end, [](const Occurrence& a, const Occurrence& b) { return a.next_id < b.next_id; });
    double entropy = 0;
    if (const auto count = double(end - begin); count > 1) {
      entropy = std::log(count);
      visit_branches(begin, end, [&](const Occurrence* first, const Occurrence* last) {
        if (const auto size = double(last - first); size > 1) entropy -= size / count * std::log(size);
      });
    }
    const auto variation = static_cast<std::int16_t>(kFixedPointScale * (entropy - prefix_entropy));
    moments_[worker][length - 1].add({1, variation, Index{variation} * variation});
    const int start_offset = step_ > 0 ? 0 : length - 1;
    std::for_each(begin, end, [&](const Occurrence& o) {
      variations_[o.position - start_offset][length - 1] = variation;
    });
    if (length == kMaxWordUnits) return;
    visit_branches(begin, end, [&](Occurrence* first, Occurrence* last) {
      if (first->next_id != kBoundary) visit_ngram(first, last, length + 1, entropy, worker);
    });
  }

  const std::vector<TokenId>& ids_;
  Index step_;
  ThreadPool& pool_;
  std::vector<Variations> variations_;
  std::vector<std::array<Moments, kMaxWordUnits>> moments_;  // by worker
  std::array<double, kMaxWordUnits> means_{}, scales_{};
};

// Most words have two syllables. The slopes are in standard deviations, and were chosen on Chinese news.
double compute_length_penalty(double syllable_count) {
  return syllable_count < 2 ? 2 * (2 - syllable_count) : syllable_count - 2;
}

}  // namespace

std::pair<KeyList, std::vector<Index>> discover_words(std::string_view text, const CharacterTable& characters,
                                                      ThreadPool& pool) {
  const UnitSequence sequence = encode_units(text, characters, pool);
  const BranchingEntropy right(sequence, 1, pool), left(sequence, -1, pool);
  ViterbiDecoder decoder(pool, 0);
  KeyTable words;
  std::vector<Index> counts;
  std::string word;
  for (auto run = sequence.ids.begin() + 1; run != sequence.ids.end();) {
    const Index start = run - sequence.ids.begin(),
                size = std::find(run, sequence.ids.end(), kBoundary) - run;
    const auto list_words = [&](Index begin, const auto& add) {
      double syllable_count = 0;
      for (Index length = 1; length <= std::min<Index>(kMaxWordUnits, size - begin); ++length) {
        syllable_count += sequence.syllable_counts[run[begin + length - 1]];
        const double score = left.get_score(start + begin, length) + right.get_score(start + begin, length);
        add(length, double(length) * (compute_length_penalty(syllable_count) - score));
      }
    };
    decoder.find_best_path(size, list_words, [&](Index begin, Index end) {
      word.clear();
      for (Index index = begin; index < end; ++index) word += sequence.units.get_keys()[run[index]];
      const TokenId id = words.insert(KeyTable::Probe(word));
      counts.resize(words.get_keys().size());
      ++counts[id];
    });
    run += size + 1;
  }
  return {std::move(words).release(), std::move(counts)};
}

}  // namespace minent::text
