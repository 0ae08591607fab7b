// Non-owning views of memory that Python owns.
#pragma once

#include <cstdint>

namespace minent {

using Index = std::int64_t;

template <class T>
struct Span {
  T* data = nullptr;
  Index size = 0;

  T& operator[](Index i) const { return data[i]; }
  T* begin() const { return data; }
  T* end() const { return data + size; }
};

// A row-major matrix with contiguous rows.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index row_count = 0;
  Index column_count = 0;

  T* operator[](Index row) const { return data + row * column_count; }
  operator Matrix<const T>() const { return {data, row_count, column_count}; }
};

constexpr Index divide_rounding_up(Index count, Index divisor) { return (count + divisor - 1) / divisor; }
constexpr Index round_to_multiple(Index count, Index divisor) {
  return divide_rounding_up(count, divisor) * divisor;
}

}  // namespace minent
