// A non-owning view of a matrix in compressed sparse row (CSR) format.
#pragma once

#include <cstdint>

#include "base/views.hpp"

namespace minent {

struct SparseView {
  Span<const Index> starts;
  Span<const std::int32_t> columns;
  Span<const float> values;

  Index get_row_count() const { return starts.size - 1; }
  Span<const std::int32_t> get_row(Index row) const {
    return {columns.data + starts[row], starts[row + 1] - starts[row]};
  }
};

}  // namespace minent
