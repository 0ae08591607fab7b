// A corpus encoded as token ids.
#pragma once

#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "base/views.hpp"
#include "corpus/keys.hpp"

namespace minent {

using TokenId = std::uint32_t;

// Sentence s is ids[offsets[s] .. offsets[s + 1]).
struct CorpusView {
  Span<const TokenId> ids;
  Span<const Index> offsets;

  Index get_sentence_count() const { return offsets.size - 1; }
};

// An owning corpus. Token ids index `keys` and `counts`, in order of first appearance.
struct EncodedCorpus {
  Buffer<TokenId> ids;
  Buffer<Index> offsets;
  KeyList keys;
  std::vector<Index> counts;
};

}  // namespace minent
