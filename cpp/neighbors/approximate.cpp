#include "neighbors/approximate.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "base/random.hpp"

namespace minent::neighbors {
namespace {

constexpr double kTargetRecall = 0.97;
constexpr Index kSampleSize = 512;
constexpr Index kMinBlockCount = 16;
constexpr Index kMinCandidateBlocks = 6;
constexpr Index kPointsPerWalk = 2;

// Estimates recall from the exact k-th neighbor distances of a sample of points.
class RecallEstimator {
 public:
  RecallEstimator(const SelfJoin& join, ThreadPool& pool) {
    const NeighborIndex& index = join.get_index();
    const Index size = index.get_points().size(), k = join.get_heaps()[0].size;
    std::vector<Row> rows;
    for (Index i = 0; i < kSampleSize; ++i) {
      positions_.push_back((2 * i + 1) * size / (2 * kSampleSize));
      rows.push_back(index.get_quantized_points().get_row(positions_.back()));
    }
    const QuantizedPoints quantized_queries(index.get_points(), rows, index.get_quantizer(), pool);
    const TopKHeaps exact_heaps =
        index.collect_top_k(join.get_kernels(), index.get_points(), quantized_queries, k + 1, 0, size, pool);
    for (Index i = 0; i < kSampleSize; ++i)
      kth_squared_distances_.push_back(exact_heaps.get_squared_distance(exact_heaps[i][0]));
  }

  double estimate_recall(const TopKHeaps& heaps) const {
    Index match_count = 0;
    for (Index i = 0; i < kSampleSize; ++i) {
      for (const auto entry : heaps[positions_[i]])
        match_count += heaps.get_squared_distance(entry) <= kth_squared_distances_[i];
    }
    return double(match_count) / double(kSampleSize * heaps[0].size);
  }

 private:
  std::vector<Index> positions_;
  std::vector<double> kth_squared_distances_;
};

class BlockPairSelector {
 public:
  BlockPairSelector(const SelfJoin& join, ThreadPool& pool)
      : join_(join),
        quantized_(join.get_index().get_quantized_points()),
        dimension_(join.get_index().get_points().get_dimension()),
        centers_(quantized_.get_block_count() * dimension_),
        row_positions_(quantized_.size()),
        next_joined_(quantized_.get_block_count()) {
    pool.run_ranges(quantized_.size(), kBlockSize, [&](Index begin, Index end, int) {
      std::vector<double> coordinates(dimension_);
      for (Index position = begin; position < end; ++position) {
        row_positions_[quantized_.get_row(position)] = static_cast<Row>(position);
        join.get_index().get_quantizer().project_row(join.get_index().get_points(),
                                                     quantized_.get_row(position), coordinates.data());
        for (Index d = 0; d < dimension_; ++d)
          centers_[begin / kBlockSize * dimension_ + d] += coordinates[d] / double(end - begin);
      }
    });
  }

  // Returns block pairs that have not been joined yet: up to `candidate_count` per block, in rank order.
  std::vector<SelfJoin::BlockPair> select_block_pairs(Index candidate_count, ThreadPool& pool) {
    std::vector<std::vector<Index>> candidate_blocks(quantized_.get_block_count());
    pool.run_tasks(quantized_.get_block_count(),
                   [&](Index a, int) { candidate_blocks[a] = rank_candidate_blocks(a, candidate_count); });
    std::vector<SelfJoin::BlockPair> block_pairs;
    // A shuffled order reduces contention for the block locks.
    const Permutation block_order(quantized_.get_block_count(), Random(0));
    for (Index rank = 0; rank < candidate_count; ++rank) {
      for (Index i = 0; i < quantized_.get_block_count(); ++i) {
        const Index a = block_order[i];
        if (rank >= static_cast<Index>(candidate_blocks[a].size())) continue;
        const Index b = candidate_blocks[a][rank];
        if (!next_joined_[a].insert(b).second) continue;
        next_joined_[b].insert(a);
        block_pairs.emplace_back(std::minmax(a, b));
      }
    }
    return block_pairs;
  }

 private:
  // Ranks blocks by how often random two-step walks in the neighbor graph reach them, and breaks ties by the
  // distance between block centers.
  std::vector<Index> rank_candidate_blocks(Index a, Index count) const {
    const std::vector<int> votes = count_votes(a);
    std::vector<std::tuple<int, double, Index>> ranked;
    const double* const center = &centers_[a * dimension_];
    auto next_joined = next_joined_[a].begin();
    for (Index b = 0; b < quantized_.get_block_count(); ++b) {
      if (next_joined != next_joined_[a].end() && *next_joined == b) {
        ++next_joined;
        continue;
      }
      const double* const other = &centers_[b * dimension_];
      ranked.emplace_back(
          -votes[b],
          compute_dot_product(other, other, dimension_) - 2 * compute_dot_product(center, other, dimension_),
          b);
    }
    std::vector<Index> best(std::min<std::size_t>(count, ranked.size()));
    std::partial_sort(ranked.begin(), ranked.begin() + static_cast<Index>(best.size()), ranked.end());
    for (std::size_t i = 0; i < best.size(); ++i) best[i] = std::get<2>(ranked[i]);
    return best;
  }

  std::vector<int> count_votes(Index a) const {
    const TopKHeaps& heaps = join_.get_heaps();
    const Index k = heaps[0].size;
    std::vector<int> votes(quantized_.get_block_count());
    // The order within a heap depends on thread timing, so select the entry with the smallest hash instead of
    // a random index.
    const auto sample_neighbor = [&](Index from, std::uint64_t salt) {
      const auto hash_entry = [&](TopKHeaps::Entry entry) { return (entry ^ salt) * 0x9E3779B97F4A7C15ULL; };
      TopKHeaps::Entry selected = heaps[from][0];
      for (Index i = 1; i < k; ++i)
        selected = hash_entry(heaps[from][i]) < hash_entry(selected) ? heaps[from][i] : selected;
      return selected == TopKHeaps::kEmpty ? from : Index{row_positions_[heaps.get_row(selected)]};
    };
    Random random(a, next_joined_[a].size());
    for (Index i = a * kBlockSize; i < std::min(quantized_.size(), (a + 1) * kBlockSize);
         i += kPointsPerWalk) {
      for (const auto entry : heaps[sample_neighbor(i, random.draw_uint64())]) {
        if (entry != TopKHeaps::kEmpty) ++votes[row_positions_[heaps.get_row(entry)] / kBlockSize];
      }
    }
    return votes;
  }

  const SelfJoin& join_;
  const QuantizedPoints& quantized_;
  Index dimension_;
  std::vector<double> centers_;
  std::vector<Row> row_positions_;
  std::vector<std::set<Index>> next_joined_;
};

}  // namespace

void join_candidate_blocks(SelfJoin& join, ThreadPool& pool) {
  const Index block_count = join.get_index().get_quantized_points().get_block_count();
  const Index k = join.get_heaps()[0].size;
  // The first round must fill every heap, even if one of the blocks is nearly empty.
  const Index initial_candidate_count = std::max(kMinCandidateBlocks, k / kBlockSize + 3);
  if (block_count < std::max(kMinBlockCount, 2 * initial_candidate_count)) return join.join_all_blocks(pool);

  const RecallEstimator estimator(join, pool);
  BlockPairSelector selector(join, pool);
  Index requested_count = 0;
  do {
    const Index candidate_count =
        requested_count == 0 ? initial_candidate_count : std::max(kMinCandidateBlocks, requested_count / 4);
    join.join_block_pairs(selector.select_block_pairs(candidate_count, pool), pool);
    requested_count += candidate_count;
  } while (requested_count < block_count && estimator.estimate_recall(join.get_heaps()) < kTargetRecall);
}

}  // namespace minent::neighbors
