// Classifies the characters of UTF-8 text, and groups them into units, which no word boundary divides.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/views.hpp"

namespace minent::text {

// text/character_classes.py assigns these, in this order. Those from kLetter on can start a word.
enum class CharacterClass : std::uint8_t {
  kSymbol,        // punctuation, spaces, emoji and all else
  kFormat,        // invisible, such as a soft hyphen or a direction mark
  kMark,          // belongs to the character before it
  kLetter,        // of a script with spaces between its words
  kDigit,         // of any script
  kKatakana,      // a run of these is usually one loanword
  kSyllable,      // Han and hiragana
  kClusterBase,   // a consonant of Thai, Lao, Khmer or Myanmar
  kClusterPrefix  // belongs to the consonant after it, as Thai's leading vowels do
};

struct Character {
  CharacterClass type;
  char32_t code;
  std::size_t end;  // the index after its last byte
};

// A Han character, a Thai consonant with its vowels, a Latin word, a number or a punctuation mark.
struct Unit {
  std::size_t end;
  float syllable_count;  // 1 for Han, 0.5 for a Thai cluster, and 0 for a unit that is a token by itself
};

class CharacterTable {
 public:
  explicit CharacterTable(Span<const std::uint8_t> classes) : classes_(classes) {}

  // Decodes the character at text[index]. It reads nothing outside `text`, even if that is not UTF-8.
  Character read_character(std::string_view text, std::size_t index) const {
    char32_t code = static_cast<std::uint8_t>(text[index]);
    std::size_t end = index + 1;
    if (code >= 0xC0) {
      const int continuation_count = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : 1;
      code &= 0x3F >> continuation_count;
      for (const std::size_t limit = std::min(text.size(), end + continuation_count); end < limit; ++end)
        code = code << 6 | (text[end] & 0x3F);
    }
    return {code < classes_.size ? CharacterClass{classes_[code]} : CharacterClass::kSymbol, code, end};
  }

  Unit read_unit(std::string_view text, std::size_t index) const {
    const Character first = read_character(text, index);
    Character last = first;  // the last character that decides what may follow
    std::size_t end = first.end;
    while (end < text.size()) {
      const Character next = read_character(text, end);
      if (next.type == CharacterClass::kMark || next.type == CharacterClass::kFormat) {
        if (is_stacking_mark(next)) last.type = CharacterClass::kClusterPrefix;
      } else if (continues_unit(last, next)) {
        last = next;
      } else if (last.type != CharacterClass::kDigit || !is_inner_decimal_point(next, text)) {
        break;
      }
      end = next.end;
    }
    const bool is_cluster = first.type >= CharacterClass::kClusterBase;
    return {end, is_cluster ? 0.5F : first.type == CharacterClass::kSyllable ? 1.0F : 0.0F};
  }

 private:
  // Khmer's coeng and Myanmar's virama write the next consonant below the previous one.
  static bool is_stacking_mark(const Character& mark) { return mark.code == 0x17D2 || mark.code == 0x1039; }

  static bool continues_unit(const Character& last, const Character& next) {
    const bool is_alphanumeric = next.type == CharacterClass::kLetter || next.type == CharacterClass::kDigit;
    switch (last.type) {
      case CharacterClass::kLetter:
        return is_alphanumeric;
      case CharacterClass::kDigit:
        return is_alphanumeric || next.code == U'%' || next.code == U'\uFF05';  // the full-width percent sign
      case CharacterClass::kKatakana:
        return next.type == CharacterClass::kKatakana;
      case CharacterClass::kClusterPrefix:
        return next.type == CharacterClass::kClusterBase;
      case CharacterClass::kSymbol:  // Chinese doubles its dash and ellipsis
        return next.code == last.code && std::u32string_view(U".-\u2014\u2026").find(next.code) != kNotFound;
      default:
        return false;
    }
  }

  // Returns whether `point` is a point, a comma, a full-width point or a middle dot, before a digit.
  bool is_inner_decimal_point(const Character& point, std::string_view text) const {
    return std::u32string_view(U".,\uFF0E\u00B7").find(point.code) != kNotFound && point.end < text.size() &&
           read_character(text, point.end).type == CharacterClass::kDigit;
  }

  static constexpr std::size_t kNotFound = std::u32string_view::npos;

  Span<const std::uint8_t> classes_;
};

}  // namespace minent::text
