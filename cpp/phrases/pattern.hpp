// The pattern of a candidate phrase: two words with only connectors, such as "of" and "the", between them.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "corpus/key_table.hpp"

namespace minent::phrases {

class PhrasePattern {
 public:
  PhrasePattern(KeysView connectors, std::string delimiter) : delimiter_(std::move(delimiter)) {
    for (Index i = 0; i < connectors.size(); ++i) connectors_.insert(KeyTable::Probe(connectors[i]));
  }

  const std::string& get_delimiter() const { return delimiter_; }

  bool is_connector(std::string_view word) const {
    return connectors_.find(KeyTable::Probe(word)) != KeyTable::kAbsent;
  }

  // Writes get_word(first) ... get_word(last) to `out`, joined by the delimiter.
  template <class GetWord>
  void build_phrase(Index first, Index last, const GetWord& get_word, std::string& out) const {
    out.assign(get_word(first));
    for (Index index = first + 1; index <= last; ++index) out.append(delimiter_).append(get_word(index));
  }

 private:
  KeyTable connectors_;
  std::string delimiter_;
};

// Calls visit(first, last) for each candidate phrase in [begin, end), from left to right.
template <class IsConnector, class Visit>
void for_each_candidate(Index begin, Index end, const IsConnector& is_connector, const Visit& visit) {
  Index first = -1;
  for (Index index = begin; index < end; ++index) {
    if (is_connector(index)) continue;
    if (first >= 0) visit(first, index);
    first = index;
  }
}

}  // namespace minent::phrases
