// The built-in tokenizers. Each rewrites UTF-8 text so that spaces separate its tokens, and keeps its lines.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/thread_pool.hpp"
#include "corpus/key_table.hpp"
#include "text/characters.hpp"

namespace minent::text {

// Keeps the runs of letters and digits, with their marks.
std::string extract_words(std::string_view text, const CharacterTable& characters, ThreadPool& pool);

// Divides text into the words whose description is shortest: a word costs -ln of its relative frequency.
class Segmenter {
 public:
  Segmenter(CharacterTable characters, KeysView words, Span<const Index> counts, KeysView known_words);

  // Inserts a space between adjacent words, and changes nothing else.
  std::string separate_words(std::string_view text, ThreadPool& pool) const;

 private:
  struct Entry {
    float cost;
    bool is_prefix;  // of a longer word
  };

  // Returns the word's entry and its unit and syllable counts.
  std::tuple<Entry&, int, float> insert_word(std::string_view word);
  void segment_partition(std::string_view text, std::string& output, ThreadPool& pool, int worker) const;

  CharacterTable characters_;
  KeyTable table_;  // the words, and their prefixes of whole units
  std::vector<Entry> entries_;
  float unknown_unit_cost_;
};

}  // namespace minent::text
