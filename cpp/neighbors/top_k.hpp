// One bounded max-heap per query, which stores the k nearest points found so far.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/memory.hpp"
#include "neighbors/quantizer.hpp"

namespace minent::neighbors {

// An entry is the bit pattern of a squared distance with its lowest bits replaced by the row index, so one
// integer comparison orders by distance and then by row. With a million rows, the distance keeps 32
// significant bits. The k smallest entries are independent of the insertion order.
class TopKHeaps {
 public:
  using Entry = std::uint64_t;
  static constexpr Entry kEmpty = UINT64_MAX;

  TopKHeaps(Index heap_count, Index k, Index row_count, const Quantizer& quantizer)
      : k_(k),
        quantizer_(&quantizer),
        heaps_(heap_count * k),
        limits_(round_to_multiple(heap_count, kernels::kPanelSize), INT32_MIN) {
    while (row_mask_ < static_cast<Entry>(row_count)) row_mask_ = 2 * row_mask_ + 1;
    std::fill_n(heaps_.get(), heap_count * k, kEmpty);
    std::fill_n(limits_.begin(), heap_count, INT32_MAX);
  }

  Entry make_entry(double squared_distance, Row row) const {
    Entry bits = 0;
    std::memcpy(&bits, &squared_distance, sizeof bits);
    return ((bits + row_mask_ / 2) & ~row_mask_) | row;
  }
  Row get_row(Entry entry) const { return static_cast<Row>(entry & row_mask_); }
  double get_squared_distance(Entry entry) const {
    entry &= ~row_mask_;
    double value = 0;
    std::memcpy(&value, &entry, sizeof value);
    return value;
  }

  // Returns the limits of the heaps from `first` on. A point can enter a heap only if its quantized distance
  // is below the heap's limit.
  const std::int32_t* get_limits(Index first) const { return limits_.data() + first; }
  Span<Entry> operator[](Index heap_index) const { return {heaps_.get() + heap_index * k_, k_}; }

  // Replaces the heap's largest entry if `entry` is smaller, and returns whether it did.
  bool push_candidate(Index heap_index, Entry entry) {
    Entry* const heap = heaps_.get() + heap_index * k_;
    if (entry >= heap[0]) return false;
    Index hole = 0;
    for (Index child = 1; child < k_; child = 2 * hole + 1) {
      child += heap[std::min(child + 1, k_ - 1)] > heap[child];
      if (heap[child] <= entry) break;
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = entry;
    if (heap[0] != kEmpty) limits_[heap_index] = quantizer_->compute_limit(get_squared_distance(heap[0]));
    return true;
  }

 private:
  Index k_;
  const Quantizer* quantizer_;
  Entry row_mask_ = 1;
  LargeArray<Entry> heaps_;
  std::vector<std::int32_t> limits_;
};

}  // namespace minent::neighbors
