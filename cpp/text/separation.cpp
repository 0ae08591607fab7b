#include "text/separation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "corpus/whitespace.hpp"
#include "text/viterbi.hpp"

namespace minent::text {
namespace {

constexpr std::size_t kPartitionBytes = 1 << 16;
constexpr float kNotAWord = std::numeric_limits<float>::infinity();
constexpr double kUnknownUnitCount = 0.3;
// In nats, for each syllable past the second. A frequent phrase would otherwise be cheaper than its words.
constexpr float kExtraSyllableCost = 5;
// For each unit of a known word. It exceeds every other cost, so those decide only among known words.
constexpr float kKnownUnitBonus = 100;

// Returns the concatenated outputs of rewrite(partition, output, worker). Partitions are cut at spaces.
template <class Rewrite>
std::string rewrite_partitions(std::string_view text, ThreadPool& pool, const Rewrite& rewrite) {
  const std::vector<std::size_t> bounds = partition_at_spaces(text, kPartitionBytes);
  std::vector<std::string> outputs(bounds.size() - 1);
  pool.run_tasks(static_cast<Index>(outputs.size()), [&](Index p, int worker) {
    std::string output;  // neighbors in `outputs` share a cache line
    rewrite(text.substr(bounds[p], bounds[p + 1] - bounds[p]), output, worker);
    outputs[p] = std::move(output);
  });
  std::string result;
  result.reserve(text.size());
  for (const std::string& output : outputs) result += output;
  return result;
}

// Maps an ASCII character to itself if it is part of a word or ends a line, and otherwise to a space.
constexpr auto kAsciiOutputs = [] {
  std::array<char, 128> table{};
  for (int c = 0; c < 128; ++c) {
    const bool is_word = (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
    table[c] = is_word || c == '\n' || c == '\r' ? static_cast<char>(c) : ' ';
  }
  return table;
}();

}  // namespace

std::string extract_words(std::string_view text, const CharacterTable& characters, ThreadPool& pool) {
  return rewrite_partitions(text, pool, [&](std::string_view partition, std::string& output, int) {
    output.resize(partition.size());
    char *const first = output.data(), *next = first;
    for (std::size_t index = 0; index < partition.size();) {
      if (const auto byte = static_cast<std::uint8_t>(partition[index]); byte < 128) {
        *next++ = kAsciiOutputs[byte];
        ++index;
        continue;
      }
      const Character character = characters.read_character(partition, index);
      const bool is_in_word = next > first && static_cast<std::uint8_t>(next[-1]) > ' ';
      if (character.type >= (is_in_word ? CharacterClass::kMark : CharacterClass::kLetter)) {
        next = std::copy(partition.data() + index, partition.data() + character.end, next);
      } else if (!is_in_word || character.type != CharacterClass::kFormat) {
        *next++ = ' ';
      }
      index = character.end;
    }
    output.resize(next - first);
  });
}

Segmenter::Segmenter(CharacterTable characters, KeysView words, Span<const Index> counts,
                     KeysView known_words)
    : characters_(characters) {
  const double total = std::accumulate(counts.begin(), counts.end(), 1.0);
  unknown_unit_cost_ = static_cast<float>(std::log(total / kUnknownUnitCount));
  for (Index i = 0; i < words.size(); ++i) {
    const auto [entry, unit_count, syllable_count] = insert_word(words[i]);
    entry.cost = static_cast<float>(std::log(total / static_cast<double>(counts[i]))) +
                 kExtraSyllableCost * std::max(syllable_count - 2, 0.0F);
  }
  for (Index i = 0; i < known_words.size(); ++i) {
    const auto [entry, unit_count, syllable_count] = insert_word(known_words[i]);
    entry.cost = std::min(entry.cost, unknown_unit_cost_) - kKnownUnitBonus * static_cast<float>(unit_count);
  }
}

std::tuple<Segmenter::Entry&, int, float> Segmenter::insert_word(std::string_view word) {
  int unit_count = 0;
  float syllable_count = 0;
  for (std::size_t end = 0;;) {
    const Unit unit = characters_.read_unit(word, end);
    end = unit.end;
    ++unit_count;
    syllable_count += unit.syllable_count;
    const TokenId id = table_.insert(KeyTable::Probe(word.substr(0, end)));
    entries_.resize(table_.get_keys().size(), {kNotAWord, false});
    if (end == word.size()) return {entries_[id], unit_count, syllable_count};
    entries_[id].is_prefix = true;
  }
}

std::string Segmenter::separate_words(std::string_view text, ThreadPool& pool) const {
  return rewrite_partitions(text, pool, [&](std::string_view partition, std::string& output, int worker) {
    segment_partition(partition, output, pool, worker);
  });
}

void Segmenter::segment_partition(std::string_view text, std::string& output, ThreadPool& pool,
                                  int worker) const {
  ViterbiDecoder decoder(pool, worker);
  std::vector<std::size_t> bounds;  // of the units of a run
  std::size_t copied_end = 0;
  const auto segment_run = [&](std::string_view run) {
    bounds.assign(1, 0);
    while (bounds.back() < run.size()) bounds.push_back(characters_.read_unit(run, bounds.back()).end);
    const auto unit_count = static_cast<Index>(bounds.size()) - 1;
    const auto get_word = [&](Index begin, Index end) {
      return run.substr(bounds[begin], bounds[end] - bounds[begin]);
    };
    const auto list_words = [&](Index begin, const auto& add) {
      add(1, unknown_unit_cost_);
      for (Index end = begin + 1; end <= unit_count; ++end) {
        const TokenId id = table_.find(KeyTable::Probe(get_word(begin, end)));
        if (id == KeyTable::kAbsent) break;
        add(end - begin, entries_[id].cost);
        if (!entries_[id].is_prefix) break;
      }
    };
    const std::size_t run_start = run.data() - text.data();
    output += text.substr(copied_end, run_start - copied_end);
    decoder.find_best_path(unit_count, list_words, [&](Index begin, Index end) {
      if (begin > 0) output += ' ';
      output += get_word(begin, end);
    });
    copied_end = run_start + run.size();
  };
  split_words(text, segment_run, [](std::size_t) {});
  output += text.substr(copied_end);
}

}  // namespace minent::text
