// The byte encoding of keys: a string is UTF-8, and an integer starts with a tag byte that is invalid in
// UTF-8.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/memory.hpp"
#include "base/views.hpp"

namespace minent {

constexpr unsigned char kPositiveTag = 0xFF, kNegativeTag = 0xFE;

// The sign tag, followed by the magnitude in little-endian order without trailing zero bytes.
class IntegerKey {
 public:
  explicit IntegerKey(std::uint64_t magnitude, bool negative = false) {
    bytes_[0] = static_cast<char>(negative ? kNegativeTag : kPositiveTag);
    for (; magnitude != 0; magnitude >>= 8) bytes_[size_++] = static_cast<char>(magnitude & 0xFF);
  }
  std::string_view get_bytes() const { return {bytes_, size_}; }

 private:
  char bytes_[9]{};
  std::size_t size_ = 1;
};

// Key i is bytes[offsets[i] .. offsets[i + 1]).
struct KeysView {
  Span<const std::uint8_t> bytes;
  Span<const Index> offsets;

  Index size() const { return offsets.size - 1; }
  std::string_view operator[](Index i) const {
    return {reinterpret_cast<const char*>(bytes.data) + offsets[i],
            static_cast<std::size_t>(offsets[i + 1] - offsets[i])};
  }
};

struct KeyList {
  Buffer<std::uint8_t> bytes;
  Buffer<Index> offsets;

  KeyList() { offsets.push_back(0); }
  void push_back(std::string_view key) {
    if (!key.empty())
      std::memcpy(bytes.append_uninitialized(static_cast<Index>(key.size())), key.data(), key.size());
    offsets.push_back(bytes.size());
  }
  KeysView get_view() const { return {{bytes.data(), bytes.size()}, {offsets.data(), offsets.size()}}; }
  Index size() const { return offsets.size() - 1; }
  std::string_view operator[](Index i) const { return get_view()[i]; }
};

}  // namespace minent
