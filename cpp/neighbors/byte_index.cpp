#include "neighbors/byte_index.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "neighbors/index_scan.hpp"

namespace minent::neighbors {
namespace {

using kernels::kPanelSize;

// Bounds the norm of a quantized row, so that its dot product with a quantized query fits in 31 bits.
constexpr double kMinScale = 0.25;

double find_max_magnitude(const std::vector<double>& values) {
  double largest[4] = {};
  for (std::size_t d = 0; d < values.size(); d += 4) {
    for (int i = 0; i < 4; ++i) largest[i] = std::max(largest[i], std::abs(values[d + i]));
  }
  return *std::max_element(largest, largest + 4);
}

}  // namespace

ByteIndex::ByteIndex(Points points, ThreadPool& pool)
    : points_(std::move(points)),
      quantizer_(points_, make_row_range(points_.size())),
      quad_count_(static_cast<int>(divide_rounding_up(points_.get_dimension(), 4))),
      quads_(round_to_multiple(points_.size(), kPanelSize) * quad_count_),
      scales_(round_to_multiple(points_.size(), kPanelSize)),
      half_norms_(scales_.size()) {
  const Index width = 4 * Index{quad_count_};
  pool.run_ranges(points_.size(), kBlockSize, [&](Index begin, Index end, int) {
    std::vector<double> coordinates(width);
    std::vector<std::int16_t> quantized(width);
    if (end % kPanelSize != 0)
      std::fill_n(&quads_[end / kPanelSize * kPanelSize * quad_count_], kPanelSize * quad_count_, 0);
    for (Index row = begin; row < end; ++row) {
      quantizer_.project_row(points_, row, coordinates.data());
      scales_[row] = static_cast<float>(std::max(find_max_magnitude(coordinates) / 127, kMinScale));
      const double scale = scales_[row], inverse = 1 / scale;
      for (Index d = 0; d < width; ++d) quantized[d] = round_to_int16(coordinates[d] * inverse);
      std::int64_t norm = 0;
      for (const std::int16_t value : quantized) norm += std::int16_t(value * value);
      half_norms_[row] = static_cast<float>(scale * scale * static_cast<double>(norm) / 2);
      std::int32_t* const quads = &quads_[row / kPanelSize * kPanelSize * quad_count_ + row % kPanelSize];
      for (Index c = 0; c < quad_count_; ++c) {
        std::uint32_t pairs[2];
        std::memcpy(pairs, &quantized[4 * c], sizeof pairs);
        quads[c * kPanelSize] = static_cast<std::int32_t>(((pairs[0] & 0x00FF00FF) ^ kernels::kLowByteBias) |
                                                          (pairs[1] & 0x00FF00FF) << 8);
      }
    }
  });
}

void ByteIndex::find_neighbors(const kernels::KernelTable& kernels, const Points& query, Index begin,
                               Index end, const NeighborResult& out, ThreadPool& pool) const {
  const QuantizedPoints quantized_queries(query, {0}, quantizer_, pool);
  const LargeArray<kernels::Candidate> candidate_buffer(kBlockSize * pool.size());
  const auto find_candidates = [&](const kernels::QuantizedBlock& query_block, Index block, int worker) {
    const Index first = block * kBlockSize;
    const kernels::ByteBlock bytes{&quads_[first * quad_count_], &scales_[first], &half_norms_[first],
                                   static_cast<int>(std::min(kBlockSize, points_.size() - first))};
    kernels::Candidate* const candidates = &candidate_buffer[worker * kBlockSize];
    return Span<kernels::Candidate>{
        candidates,
        kernels.find_byte_candidates(query_block, bytes, quantized_queries.get_pair_count(), candidates)};
  };
  const auto get_row = [](Index position) { return static_cast<Row>(position); };
  const IndexScan scan{kernels, points_, quantizer_, query, quantized_queries};
  write_neighbors(scan(out.indices.column_count, begin, end, find_candidates, get_row, pool),
                  quantized_queries, points_, out, pool);
}

}  // namespace minent::neighbors
