#include "manifold/kd_tree.hpp"

#include <algorithm>

namespace minent::manifold {
namespace {

constexpr Index kLeafSize = 4;
constexpr Index kPointsPerTask = 4096;

template <class Item>
void copy_position(const kernels::EmbeddingView& embedding, Index point, Item& item) {
  const float* const position = embedding.positions + point * embedding.stride;
  item.position[0] = position[0];
  item.position[1] = position[1];
  item.position[2] = embedding.stride > 2 ? position[2] : 0;
}

// Equivalent to std::nth_element, with a branchless partition.
template <class Item>
void select_by_axis(Item* first, Item* middle, Item* last, int axis) {
  for (int iteration = 0; last - first > 1; ++iteration) {
    const float a = first->position[axis], b = first[(last - first) / 2].position[axis];
    const float c = last[-1].position[axis];
    const float pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
    Item* boundary = first;
    for (Item* next = first; next != last; ++next) {
      const Item item = *next;
      *next = *boundary;
      *boundary = item;
      boundary += item.position[axis] < pivot;
    }
    if (boundary == middle) return;
    // Many equal values or repeated bad pivots: fall back to the standard algorithm.
    if (boundary == first || iteration > 40) {
      return std::nth_element(first, middle, last, [&](const Item& x, const Item& y) {
        return x.position[axis] < y.position[axis];
      });
    }
    (boundary < middle ? first : last) = boundary;
  }
}

}  // namespace

KdTree::KdTree(Index size)
    : size_(size),
      cells_{{0, static_cast<std::uint32_t>(size), 0, 0}},
      level_starts_{0},
      sorted_points_(size) {
  while (level_starts_.back() < static_cast<Index>(cells_.size())) {
    const Index first = level_starts_.back();
    level_starts_.push_back(static_cast<Index>(cells_.size()));
    for (Index c = first; c < level_starts_.back(); ++c) {
      const Cell cell = cells_[c];
      const Index count = cell.end - cell.begin;
      const Index alignment = count > kernels::kGroupSize ? kernels::kGroupSize : kLeafSize;
      if (count <= kLeafSize) continue;
      const auto middle = static_cast<std::uint32_t>(cell.begin + round_to_multiple(count / 2, alignment));
      cells_[c].left = static_cast<std::uint32_t>(cells_.size());
      cells_.push_back({cell.begin, middle, 0, 0});
      cells_.push_back({middle, cell.end, 0, 0});
    }
  }
  bodies_.resize(size + cells_.size(), {{0, 0, 0}, 1});
  for (std::size_t c = 0; c < cells_.size(); ++c)
    bodies_[size + c].mass = static_cast<float>(cells_[c].end - cells_[c].begin);
}

void KdTree::build_cells(const kernels::EmbeddingView& embedding, ThreadPool& pool) {
  for (Index point = 0; point < size_; ++point) {
    copy_position(embedding, point, sorted_points_[point]);
    sorted_points_[point].point = static_cast<std::uint32_t>(point);
  }
  for (std::size_t level = 0; level + 1 < level_starts_.size(); ++level) {
    Cell* const cells = &cells_[level_starts_[level]];
    pool.run_ranges(level_starts_[level + 1] - level_starts_[level],
                    kPointsPerTask / 4 / (cells->end - cells->begin) + 1, [&](Index begin, Index end, int) {
                      for (Index c = begin; c < end; ++c) partition_cell(cells[c]);
                    });
  }
  update_bodies(embedding, pool);
}

void KdTree::partition_cell(Cell& cell) {
  IndexedPoint* const first = sorted_points_.data() + cell.begin;
  IndexedPoint* const last = sorted_points_.data() + cell.end;
  const Box box = compute_bounding_box(first, last);
  const auto get_extent = [&](int d) { return box.high[d] - box.low[d]; };
  int axis = get_extent(1) > get_extent(0);
  if (get_extent(2) > get_extent(axis)) axis = 2;
  cell.squared_width = get_extent(axis) * get_extent(axis);
  if (cell.left != 0) select_by_axis(first, sorted_points_.data() + cells_[cell.left].end, last, axis);
}

void KdTree::update_bodies(const kernels::EmbeddingView& embedding, ThreadPool& pool) {
  pool.run_ranges(size_, kPointsPerTask, [&](Index begin, Index end, int) {
    for (Index b = begin; b < end; ++b) copy_position(embedding, sorted_points_[b].point, bodies_[b]);
  });
  for (auto level = static_cast<Index>(level_starts_.size()) - 2; level >= 0; --level) {
    pool.run_ranges(
        level_starts_[level + 1] - level_starts_[level], kPointsPerTask / 2,
        [&](Index begin, Index end, int) {
          for (Index c = level_starts_[level] + begin; c < level_starts_[level] + end; ++c) {
            const Cell& cell = cells_[c];
            const kernels::Body* child = &bodies_[cell.left != 0 ? size_ + cell.left : cell.begin];
            const kernels::Body* const last = child + (cell.left != 0 ? 2 : cell.end - cell.begin);
            float sum[3] = {};
            for (; child != last; ++child) {
              for (int d = 0; d < 3; ++d) sum[d] += child->mass * child->position[d];
            }
            const float inverse_mass = 1 / bodies_[size_ + c].mass;
            for (int d = 0; d < 3; ++d) bodies_[size_ + c].position[d] = sum[d] * inverse_mass;
          }
        });
  }
}

// The traversal is breadth-first and branchless, because the acceptance test is unpredictable.
Span<const std::uint32_t> KdTree::select_bodies(const Box& box, float angle, float softening,
                                                std::vector<std::uint32_t>& scratch) const {
  scratch.resize(2 * cells_.size() + size_ + 4);
  std::uint32_t* const queue = scratch.data();
  std::uint32_t* const leaves = queue + cells_.size() + 2;
  std::uint32_t* const selected = leaves + cells_.size() + 1;
  Index queue_size = 1, leaf_count = 0, count = 0;
  queue[0] = 0;
  for (Index next = 0; next < queue_size; ++next) {
    const std::uint32_t c = queue[next];
    const Cell& cell = cells_[c];
    float softened_distance = softening;
    for (int d = 0; d < 3; ++d) {
      const float coordinate = bodies_[size_ + c].position[d];
      const float difference = coordinate - std::min(std::max(coordinate, box.low[d]), box.high[d]);
      softened_distance += difference * difference;
    }
    const int is_accepted = cell.squared_width < angle * angle * softened_distance, is_leaf = cell.left == 0;
    selected[count] = static_cast<std::uint32_t>(size_ + c);
    count += is_accepted;
    leaves[leaf_count] = c;
    leaf_count += (1 - is_accepted) & is_leaf;
    queue[queue_size] = cell.left;
    queue[queue_size + 1] = cell.left + 1;
    queue_size += 2 * ((1 - is_accepted) & (1 - is_leaf));
  }
  for (Index i = 0; i < leaf_count; ++i) {
    for (std::uint32_t b = cells_[leaves[i]].begin; b < cells_[leaves[i]].end; ++b) selected[count++] = b;
  }
  return {selected, count};
}

}  // namespace minent::manifold
