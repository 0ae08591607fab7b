// Parses decimal numbers. Apple's standard library lacks std::from_chars for floats, and strtod depends on
// the locale.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace minent::formats {

// Parses [+-]digits[.digits][e[+-]digits] into `value`. Returns a pointer past the number, or null if
// `cursor` does not point to one. A character that is not part of a number must follow it.
//
// With at most 15 digits and a power of ten of at most 22, the result is the nearest double (Clinger, 1990).
// Otherwise its last bits may be wrong, which is far below the precision of a float.
inline const char* parse_decimal(const char* cursor, double& value) {
  static constexpr double kPowers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  constexpr std::int64_t kMaxSignificand = 100'000'000'000'000'000;
  const auto peek_digit = [&] { return static_cast<unsigned>(*cursor - '0'); };
  const auto consume_sign = [&] {
    const bool negative = *cursor == '-';
    cursor += int{negative} | int{*cursor == '+'};
    return 1 - 2 * int{negative};
  };

  const int sign = consume_sign();
  std::int64_t significand = 0, exponent = 0;
  const char* const start = cursor;
  for (; peek_digit() < 10; ++cursor) {
    if (significand < kMaxSignificand) {
      significand = 10 * significand + peek_digit();
    } else {
      ++exponent;
    }
  }
  const bool has_point = *cursor == '.';
  for (cursor += has_point; peek_digit() < 10; ++cursor) {
    if (significand >= kMaxSignificand) continue;
    significand = 10 * significand + peek_digit();
    --exponent;
  }
  if (cursor == start + has_point) return nullptr;

  if (*cursor == 'e' || *cursor == 'E') {
    ++cursor;
    const int exponent_sign = consume_sign();
    if (peek_digit() >= 10) return nullptr;
    std::int64_t power = 0;
    for (; peek_digit() < 10; ++cursor)
      power = std::min<std::int64_t>(10 * power + peek_digit(), 1'000'000'000);
    exponent += exponent_sign * power;
  }
  const std::int64_t magnitude = std::min<std::int64_t>(std::abs(exponent), 300);
  const double scale = magnitude <= 22 ? kPowers[magnitude] : std::pow(10.0, static_cast<double>(magnitude));
  value = sign * (exponent < 0 ? double(significand) / scale : double(significand) * scale);
  return cursor;
}

}  // namespace minent::formats
