// Splits UTF-8 at the characters at which Python's str.split() splits.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace minent {

// True for the first byte of every space, and of a few other characters.
inline constexpr auto kMayStartSpace = [] {
  std::array<bool, 256> table{};
  for (const int byte : {9, 10, 11, 12, 13, 28, 29, 30, 31, 32, 0xC2, 0xE1, 0xE2, 0xE3}) table[byte] = true;
  return table;
}();

// Returns the size in bytes of the space that begins with text[index], or 0.
inline std::size_t get_space_size(std::string_view text, std::size_t index) {
  const auto get_byte = [&](std::size_t i) -> std::uint32_t {
    return static_cast<std::uint8_t>(text[index + i]);
  };
  if (!kMayStartSpace[get_byte(0)]) return 0;
  if (get_byte(0) < 0x80) return 1;
  if (get_byte(0) == 0xC2)
    return index + 1 < text.size() && (get_byte(1) == 0x85 || get_byte(1) == 0xA0) ? 2 : 0;
  if (index + 2 >= text.size()) return 0;
  const std::uint32_t code = (get_byte(0) & 0xF) << 12 | (get_byte(1) & 0x3F) << 6 | (get_byte(2) & 0x3F);
  const bool is_space = code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
                        code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
  return is_space ? 3 : 0;
}

// Returns the index of the first byte in text[index..] that is not printable ASCII, or an earlier index near
// the end. It tests 8 bytes at once, because a loop over a word's bytes would be mispredicted at its end.
inline std::size_t skip_ascii_word(std::string_view text, std::size_t index) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (; index + 8 <= text.size(); index += 8) {
    std::uint64_t bytes = 0;  // compilers turn this loop into one load
    for (int i = 0; i < 8; ++i) bytes |= std::uint64_t{static_cast<std::uint8_t>(text[index + i])} << 8 * i;
    // The lowest flag is the high bit of the first byte that is below 33 or above 127.
    const std::uint64_t flags = ((bytes - 33 * kOnes) | bytes) & (128 * kOnes);
    // The multiplication sums one bit from each byte before that one.
    if (flags != 0) return index + (((((flags & (~flags + 1)) >> 7) - 1) & kOnes) * kOnes >> 56);
  }
  return index;
}

// Returns the index of the first space in text[index..], or text.size().
inline std::size_t find_next_space(std::string_view text, std::size_t index) {
  index = skip_ascii_word(text, index);
  while (index < text.size() && get_space_size(text, index) == 0) ++index;
  return index;
}

// Returns the bounds of consecutive partitions that end between tokens. All but the last have `min_size`
// bytes.
inline std::vector<std::size_t> partition_at_spaces(std::string_view text, std::size_t min_size) {
  std::vector<std::size_t> bounds{0};
  while (bounds.back() < text.size())
    bounds.push_back(find_next_space(text, std::min(text.size(), bounds.back() + min_size)));
  return bounds;
}

// Calls on_token(token) for each token, and on_line_end(index) for each CR or LF.
template <class OnToken, class OnLineEnd>
void split_words(std::string_view text, const OnToken& on_token, const OnLineEnd& on_line_end) {
  for (std::size_t index = 0; index < text.size();) {
    const std::size_t end = find_next_space(text, index);
    if (end > index) on_token(std::string_view(text.data() + index, end - index));
    if (end == text.size()) return;
    if (text[end] == '\n' || text[end] == '\r') on_line_end(end);
    index = end + get_space_size(text, end);
  }
}

}  // namespace minent
