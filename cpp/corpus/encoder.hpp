// Counts tokens and replaces them with ids, in one parallel pass.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/memory.hpp"
#include "base/thread_pool.hpp"
#include "corpus/key_table.hpp"
#include "corpus/text.hpp"

namespace minent {

// Bit d % 8 of byte d / 8 is set if document d is empty. The bytes end with the last set bit.
class EmptyDocumentMask {
 public:
  void mark_empty(Index first_document, Index count);
  // Marks the documents whose sentences were emptied after encoding. Successive calls pass one flag for
  // each sentence, in order.
  void mark_emptied_sentences(Span<const std::uint8_t> is_emptied);
  Buffer<std::uint8_t> release() && { return std::move(bytes_); }

 private:
  bool is_empty(Index document) const {
    return document / 8 < bytes_.size() && (bytes_[document / 8] >> (document % 8) & 1) != 0;
  }

  Buffer<std::uint8_t> bytes_;
  Index next_document_ = 0;  // where mark_emptied_sentences continues
};

// Input comes in blocks. Threads look up a block's tokens in the shared key table, which they only read,
// and collect the missing keys. Those then get ids in text order, so the result does not depend on the
// thread count. A document with tokens becomes a sentence. An empty one only sets a bit in a mask.
class Encoder {
 public:
  Encoder() { offsets_.push_back(0); }

  // Adds UTF-8 with one document per line. The block must end between tokens, and may end within a line.
  // The last block must end with a line end.
  void add_text(std::string_view text, ThreadPool& pool);

  // Adds keys. Document d ends before token ends[d]. The tokens after the last end continue in the next
  // block.
  void add_keys(KeysView tokens, Span<const Index> ends, ThreadPool& pool);

  // Like add_keys, for integers. Tokens equal to *pad are skipped, unless pad is null.
  void add_integers(Span<const std::uint64_t> tokens, Span<const Index> ends, const std::uint64_t* pad,
                    ThreadPool& pool);

  void mark_emptied_sentences(Span<const std::uint8_t> is_emptied) {
    empty_documents_.mark_emptied_sentences(is_emptied);
  }

  // Returns the ids and offsets added since the last call. Offsets count from the start of the corpus.
  std::pair<Buffer<TokenId>, Buffer<Index>> take_text();
  // Returns the keys and their counts. The ids of later tokens restart from 0.
  std::pair<KeyList, std::vector<Index>> take_table();
  // Returns the bytes of the mask and clears it. Call it after the last block.
  Buffer<std::uint8_t> take_empty_document_mask() { return std::exchange(empty_documents_, {}).release(); }

  Index count_text_bytes() const { return 4 * ids_.size() + 8 * offsets_.size(); }
  Index count_table_bytes() const {
    return table_.count_bytes() + 8 * table_.get_keys().size() * static_cast<Index>(counts_.size());
  }

 private:
  class Partition;

  template <class Fill>
  void add_partitions(Index count, ThreadPool& pool, const Fill& fill);
  template <class Add>
  void add_tokens(Index count, Span<const Index> ends, ThreadPool& pool, const Add& add);
  // Ends `count` documents before ids_[end]. All but the first are necessarily empty.
  void end_documents(Index end, Index count);

  KeyTable table_;
  Buffer<TokenId> ids_;
  Buffer<Index> offsets_;
  EmptyDocumentMask empty_documents_;
  Index document_count_ = 0;
  Index taken_token_count_ = 0;
  Index last_offset_ = 0;
  char last_byte_ = '\n';                   // of the previous block of text
  std::vector<std::vector<Index>> counts_;  // by worker, then by id
};

}  // namespace minent
