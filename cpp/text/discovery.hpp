// Finds the words of text that has no spaces, by the variation of branching entropy (Magistry and Sagot,
// 2012).
//
// The next unit is easy to predict inside a word, and hard to predict after it. So the entropy h of the next
// unit rises at a word's end: h(u1 ... un) - h(u1 ... un-1) is high. The same holds leftward, at its start.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "base/thread_pool.hpp"
#include "corpus/keys.hpp"
#include "text/characters.hpp"

namespace minent::text {

// Segments `text`, which must be shorter than 2 GB, and returns its words with their counts. Units that are
// tokens by themselves are left out. The result does not depend on the thread count.
std::pair<KeyList, std::vector<Index>> discover_words(std::string_view text, const CharacterTable& characters,
                                                      ThreadPool& pool);

}  // namespace minent::text
