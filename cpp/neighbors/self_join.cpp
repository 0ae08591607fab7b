#include "neighbors/self_join.hpp"

namespace minent::neighbors {
namespace {

using kernels::kPanelSize;

constexpr Index kSeedRangeSize = 2 * kBlockSize;

NeighborIndex build_spatial_index(Points points, ThreadPool& pool) {
  std::vector<Row> rows = make_row_range(points.size());
  const bool spatial_order = points.size() > kSeedRangeSize;
  return {std::move(points), std::move(rows), spatial_order, pool};
}

}  // namespace

SelfJoin::SelfJoin(const kernels::KernelTable& kernels, Points points, Index k, ThreadPool& pool)
    : kernels_(kernels),
      index_(build_spatial_index(std::move(points), pool)),
      heaps_(index_.get_points().size(), k, index_.get_points().size(), index_.get_quantizer()),
      filter_(kernels, index_.get_points().size(), pool),
      locks_(index_.get_quantized_points().get_block_count()) {
  pool.run_tasks(divide_rounding_up(index_.get_points().size(), kPanelSize),
                 [&](Index panel, int) { seed_heaps(panel * kPanelSize); });
}

// Seeds the heaps of the panel that starts at `first`. An empty heap accepts every candidate and evicts most
// of them later, so candidates are pushed in approximate order of quantized distance.
void SelfJoin::seed_heaps(Index first) {
  const Points& points = index_.get_points();
  const QuantizedPoints& quantized = index_.get_quantized_points();
  const Index seed_begin = first / kSeedRangeSize * kSeedRangeSize;
  const kernels::QuantizedBlock panel = quantized.get_slice(first, kPanelSize);
  const kernels::QuantizedBlock seed_range = quantized.get_slice(seed_begin, kSeedRangeSize);
  const auto width = static_cast<int>(round_to_multiple(seed_range.count, kPanelSize));
  const LargeArray<std::int32_t> half_squared_distances(Index{kPanelSize} * width);
  kernels_.compute_half_squared_distances(panel, seed_range, quantized.get_pair_count(),
                                          half_squared_distances.get(), width);

  const auto requested_count = static_cast<int>(std::min(heaps_[0].size, kSeedRangeSize));
  std::uint16_t indices[kSeedRangeSize];
  for (Index i = first; i < first + panel.count; ++i) {
    std::int32_t* const row = &half_squared_distances[(i - first) * width];
    std::fill(row + seed_range.count, row + width, INT32_MAX);
    row[i - seed_begin] = INT32_MAX;
    while (const int extracted_count =
               kernels_.extract_smallest(row, width, requested_count, *heaps_.get_limits(i), indices)) {
      for (const Index offset : Span<std::uint16_t>{indices, extracted_count}) {
        const Row other = quantized.get_row(seed_begin + offset);
        const double distance =
            points.compute_squared_distance(kernels_, quantized.get_row(i), points, other);
        heaps_.push_candidate(i, heaps_.make_entry(distance, other));
      }
    }
  }
}

void SelfJoin::join_block_pairs(const std::vector<BlockPair>& block_pairs, ThreadPool& pool) {
  pool.run_tasks(static_cast<Index>(block_pairs.size()), [&](Index task, int worker) {
    const auto [a, b] = block_pairs[task];
    if (a * kBlockSize / kSeedRangeSize == b * kBlockSize / kSeedRangeSize) return;
    const std::scoped_lock first_lock(locks_[a]), second_lock(locks_[b]);
    join_block_pair(a, b, worker);
  });
}

// In round r, block a is joined with block a ^ r, so the pairs of a round never contend for a lock. Nearby
// blocks are joined first, which tightens the limits early.
void SelfJoin::join_all_blocks(ThreadPool& pool) {
  const Index block_count = index_.get_quantized_points().get_block_count();
  std::vector<BlockPair> block_pairs;
  for (Index round = kSeedRangeSize / kBlockSize; round < 2 * block_count; ++round) {
    block_pairs.clear();
    for (Index a = 0; a < block_count; ++a) {
      if (a < (a ^ round) && (a ^ round) < block_count) block_pairs.emplace_back(a, a ^ round);
    }
    join_block_pairs(block_pairs, pool);
  }
}

void SelfJoin::join_block_pair(Index a, Index b, int worker) {
  const Points& points = index_.get_points();
  const QuantizedPoints& quantized = index_.get_quantized_points();
  const auto candidates =
      filter_(quantized.get_block(a, heaps_.get_limits(a * kBlockSize)),
              quantized.get_block(b, heaps_.get_limits(b * kBlockSize)), quantized.get_pair_count(), worker);
  for (const kernels::Candidate& candidate : candidates) {
    const Index i = a * kBlockSize + candidate.row, j = b * kBlockSize + candidate.column;
    if (j >= points.size()) continue;
    // The limits may have decreased since the filter read them.
    const bool improves_i = candidate.half_squared_distance < *heaps_.get_limits(i);
    const bool improves_j = candidate.half_squared_distance < *heaps_.get_limits(j);
    if (!improves_i && !improves_j) continue;
    const double distance =
        points.compute_squared_distance(kernels_, quantized.get_row(i), points, quantized.get_row(j));
    if (improves_i) heaps_.push_candidate(i, heaps_.make_entry(distance, quantized.get_row(j)));
    if (improves_j) heaps_.push_candidate(j, heaps_.make_entry(distance, quantized.get_row(i)));
  }
}

}  // namespace minent::neighbors
