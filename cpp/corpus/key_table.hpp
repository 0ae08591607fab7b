// A hash table that assigns consecutive ids to keys in order of first insertion.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "base/memory.hpp"
#include "base/random.hpp"
#include "corpus/keys.hpp"
#include "corpus/text.hpp"

namespace minent {

// Open addressing with linear probing. A slot stores its key's first 8 bytes, so most lookups read only one
// cache line.
class KeyTable {
 public:
  static constexpr TokenId kAbsent = UINT32_MAX;
  static constexpr Index kMaxKeys = 2'000'000'000;

  // A key with its precomputed hash, so that callers can prefetch many slots before reading any.
  struct Probe {
    std::string_view key;
    std::uint64_t prefix = 0;
    std::uint64_t hash = 0;

    Probe() = default;
    explicit Probe(std::string_view bytes) : key(bytes), prefix(read_uint64(bytes, 0)) {
      hash = Random::mix_bits(prefix + bytes.size());
      for (std::size_t index = 8; index < bytes.size(); index += 8)
        hash = Random::mix_bits(hash ^ read_uint64(bytes, index));
    }
  };

  void prefetch_slot(const Probe& probe) const {
    prefetch_address(&slots_[probe.hash & (slots_.size() - 1)]);
  }
  TokenId find(const Probe& probe) const { return slots_[find_slot_index(probe)].id; }

  TokenId insert(const Probe& probe) {
    Slot& slot = slots_[find_slot_index(probe)];
    if (slot.id != kAbsent) return slot.id;
    if (keys_.size() == kMaxKeys) throw std::length_error("there are more than 2 billion distinct tokens");
    const auto id = static_cast<TokenId>(keys_.size());
    keys_.push_back(probe.key);
    slot = {probe.prefix, static_cast<std::uint32_t>(probe.key.size()), id};
    reserve(keys_.size());
    return id;
  }

  // Calls visit(index, probe) for the keys in [begin, end) in order, with each one's slot prefetched.
  template <class Keys, class Visit>
  void visit_probes(const Keys& keys, Index begin, Index end, const Visit& visit) const {
    constexpr Index kPrefetchDistance = 16;
    std::array<Probe, kPrefetchDistance> pending;  // a ring buffer
    for (Index i = begin; i < end + kPrefetchDistance; ++i) {
      Probe& probe = pending[i % kPrefetchDistance];
      if (i >= begin + kPrefetchDistance) visit(i - kPrefetchDistance, probe);
      if (i < end) prefetch_slot(probe = Probe(keys[i]));
    }
  }

  // Returns the id of each key, and inserts those that are absent.
  std::vector<TokenId> insert_keys(const KeyList& keys) {
    std::vector<TokenId> ids(keys.size());
    visit_probes(keys, 0, keys.size(), [&](Index i, const Probe& probe) { ids[i] = insert(probe); });
    return ids;
  }

  void reserve(Index count) {
    std::size_t size = slots_.size();
    // maximum load factor: 5/8
    while (5 * size < 8 * static_cast<std::size_t>(count)) size *= 2;
    if (size > slots_.size()) rehash(size);
  }

  Index count_bytes() const {
    return static_cast<Index>(slots_.size() * sizeof(Slot)) + keys_.bytes.size() + 8 * keys_.size();
  }
  const KeyList& get_keys() const { return keys_; }
  KeyList release() && { return std::move(keys_); }

 private:
  struct Slot {
    std::uint64_t prefix = 0;
    std::uint32_t size = 0;
    TokenId id = kAbsent;
  };

  // Packs up to 8 bytes from key[index] on, using overlapping reads that stay inside the key. Together with
  // the key's size, the result identifies those bytes uniquely.
  static std::uint64_t read_uint64(std::string_view key, std::size_t index) {
    const char* bytes = key.data() + index;
    const std::size_t size = std::min<std::size_t>(key.size() - index, 8);
    if (size >= 4) {
      std::uint32_t low = 0, high = 0;
      std::memcpy(&low, bytes, 4);
      std::memcpy(&high, bytes + size - 4, 4);
      return low | std::uint64_t{high} << 32;
    }
    if (size == 0) return 0;
    const auto get_byte = [&](std::size_t i) { return std::uint64_t{static_cast<unsigned char>(bytes[i])}; };
    return get_byte(0) << 8 | get_byte(size / 2) << 16 | get_byte(size - 1) << 24;
  }

  std::size_t find_slot_index(const Probe& probe) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t index = probe.hash & mask;; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.id == kAbsent) return index;
      if (slot.prefix == probe.prefix && slot.size == static_cast<std::uint32_t>(probe.key.size()) &&
          (probe.key.size() <= 8 || keys_[slot.id] == probe.key)) {
        return index;
      }
    }
  }

  void rehash(std::size_t size) {
    slots_.assign(size, Slot{});
    visit_probes(keys_, 0, keys_.size(), [&](Index id, const Probe& probe) {
      slots_[find_slot_index(probe)] = {probe.prefix, static_cast<std::uint32_t>(probe.key.size()),
                                        static_cast<TokenId>(id)};
    });
  }

  AlignedVector<Slot> slots_ = AlignedVector<Slot>(64);
  KeyList keys_;
};

}  // namespace minent
