#include "corpus/encoder.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "corpus/whitespace.hpp"

namespace minent {
namespace {

constexpr Index kPartitionBytes = 1 << 17;
constexpr Index kPartitionTokens = 1 << 15;
// Marks an id as an index into the partition's new_keys, for a key that the shared table lacks.
constexpr TokenId kNewKeyFlag = TokenId{1} << 31;

}  // namespace

void EmptyDocumentMask::mark_empty(Index first_document, Index count) {
  const Index end = first_document + count;
  if (const Index missing = divide_rounding_up(end, 8) - bytes_.size(); missing > 0) {
    std::fill_n(bytes_.append_uninitialized(missing), missing, 0);
  }
  std::uint8_t* bytes = bytes_.data();
  for (Index document = first_document; document < end;) {
    const Index bit = document % 8, bit_count = std::min(8 - bit, end - document);
    bytes[document / 8] |= static_cast<std::uint8_t>(((1U << bit_count) - 1) << bit);
    document += bit_count;
  }
}

void EmptyDocumentMask::mark_emptied_sentences(Span<const std::uint8_t> is_emptied) {
  for (Index sentence = 0; sentence < is_emptied.size; ++sentence, ++next_document_) {
    while (is_empty(next_document_)) ++next_document_;
    if (is_emptied[sentence] != 0) mark_empty(next_document_, 1);
  }
}

// The part of a block that one task encodes. Lookups are batched to overlap their cache misses.
class Encoder::Partition {
 public:
  // `count` documents end before ids[offset].
  struct DocumentEnds {
    std::uint32_t offset;
    std::uint32_t count;
  };

  explicit Partition(const KeyTable& shared_table) : shared_table_(&shared_table) {}

  void add_key(std::string_view key) {
    pending_[pending_count_] = KeyTable::Probe(key);
    shared_table_->prefetch_slot(pending_[pending_count_]);
    if (++pending_count_ == pending_.size()) flush_lookups();
  }
  void add_key(const IntegerKey& key) { add_key((integers_[pending_count_] = key).get_bytes()); }
  void end_document() {
    const auto offset = static_cast<std::uint32_t>(ids.size() + pending_count_);
    if (!ends.empty() && ends.back().offset == offset && ends.back().count < UINT32_MAX) {
      ++ends.back().count;
    } else {
      ends.push_back({offset, 1});
    }
  }

  void flush_lookups() {
    for (std::size_t i = 0; i < pending_count_; ++i) {
      const TokenId id = shared_table_->find(pending_[i]);
      ids.push_back(id != KeyTable::kAbsent ? id : kNewKeyFlag | new_keys.insert(pending_[i]));
    }
    pending_count_ = 0;
  }

  std::vector<TokenId> ids;
  std::vector<DocumentEnds> ends;
  KeyTable new_keys;
  std::vector<TokenId> new_ids;
  Index first_token = 0;

 private:
  static constexpr std::size_t kBatchSize = 32;

  const KeyTable* shared_table_;
  std::array<KeyTable::Probe, kBatchSize> pending_;
  std::vector<IntegerKey> integers_ = std::vector<IntegerKey>(kBatchSize, IntegerKey(0));
  std::size_t pending_count_ = 0;
};

template <class Fill>
void Encoder::add_partitions(Index count, ThreadPool& pool, const Fill& fill) {
  std::vector<Partition> partitions;
  partitions.reserve(count);
  for (Index p = 0; p < count; ++p) partitions.emplace_back(table_);
  pool.run_tasks(count, [&](Index p, int) {
    fill(p, partitions[p]);
    partitions[p].flush_lookups();
  });

  for (Partition& partition : partitions) {
    partition.new_ids = table_.insert_keys(partition.new_keys.get_keys());
    partition.first_token = ids_.size();
    ids_.append_uninitialized(static_cast<Index>(partition.ids.size()));
    for (const auto& ends : partition.ends) end_documents(partition.first_token + ends.offset, ends.count);
  }

  counts_.resize(std::max<std::size_t>(counts_.size(), pool.size()));
  pool.run_tasks(count, [&](Index p, int worker) {
    const Partition& partition = partitions[p];
    std::vector<Index>& counts = counts_[worker];
    counts.resize(table_.get_keys().size());
    TokenId* out = ids_.data() + partition.first_token;
    for (const TokenId id : partition.ids) {
      *out = (id & kNewKeyFlag) ? partition.new_ids[id & ~kNewKeyFlag] : id;
      ++counts[*out++];
    }
  });
}

template <class Add>
void Encoder::add_tokens(Index count, Span<const Index> ends, ThreadPool& pool, const Add& add) {
  const Index leading_end_count = std::upper_bound(ends.begin(), ends.end(), 0) - ends.begin();
  if (leading_end_count > 0) end_documents(ids_.size(), leading_end_count);
  add_partitions(divide_rounding_up(count, kPartitionTokens), pool, [&](Index p, Partition& partition) {
    const Index first = p * kPartitionTokens, last = std::min(count, first + kPartitionTokens);
    partition.ids.reserve(last - first);
    const Index* end = std::upper_bound(ends.begin(), ends.end(), first);
    for (Index i = first; i < last; ++i) {
      add(i, partition);
      for (; end != ends.end() && *end == i + 1; ++end) partition.end_document();
    }
  });
}

void Encoder::add_text(std::string_view text, ThreadPool& pool) {
  const std::vector<std::size_t> bounds = partition_at_spaces(text, kPartitionBytes);
  add_partitions(static_cast<Index>(bounds.size()) - 1, pool, [&](Index p, Partition& partition) {
    partition.ids.reserve(kPartitionBytes / 4);
    const std::size_t begin = bounds[p];
    split_words(
        text.substr(begin, bounds[p + 1] - begin), [&](std::string_view token) { partition.add_key(token); },
        [&](std::size_t offset) {
          const std::size_t index = begin + offset;
          const bool ends_crlf = text[index] == '\n' && (index > 0 ? text[index - 1] : last_byte_) == '\r';
          if (!ends_crlf) partition.end_document();
        });
  });
  if (!text.empty()) last_byte_ = text.back();
}

void Encoder::add_keys(KeysView tokens, Span<const Index> ends, ThreadPool& pool) {
  add_tokens(tokens.size(), ends, pool, [&](Index i, Partition& partition) { partition.add_key(tokens[i]); });
}

void Encoder::add_integers(Span<const std::uint64_t> tokens, Span<const Index> ends, const std::uint64_t* pad,
                           ThreadPool& pool) {
  add_tokens(tokens.size, ends, pool, [&](Index i, Partition& partition) {
    if (pad == nullptr || tokens[i] != *pad) partition.add_key(IntegerKey(tokens[i]));
  });
}

void Encoder::end_documents(Index end, Index count) {
  Index empty_count = count;
  if (const Index offset = taken_token_count_ + end; offset > last_offset_) {
    offsets_.push_back(last_offset_ = offset);
    --empty_count;
  }
  document_count_ += count;
  if (empty_count > 0) empty_documents_.mark_empty(document_count_ - empty_count, empty_count);
}

std::pair<Buffer<TokenId>, Buffer<Index>> Encoder::take_text() {
  taken_token_count_ += ids_.size();
  return {std::exchange(ids_, {}), std::exchange(offsets_, {})};
}

std::pair<KeyList, std::vector<Index>> Encoder::take_table() {
  std::vector<Index> totals(table_.get_keys().size());
  for (const auto& counts : std::exchange(counts_, {})) {
    for (std::size_t id = 0; id < counts.size(); ++id) totals[id] += counts[id];
  }
  return {std::exchange(table_, {}).release(), std::move(totals)};
}

}  // namespace minent
