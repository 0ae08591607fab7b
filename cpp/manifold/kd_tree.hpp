// A k-d tree over the embedding, in which a distant cell approximates its points (Barnes and Hut, 1986).
//
// Cells are split at medians, rounded to groups of kGroupSize points, so every group fills the kernel's SIMD
// vectors and duplicate points need no special case. Partitioning is slow and updating the centers of mass is
// fast, so they are separate operations.
#pragma once

#include <cstdint>
#include <vector>

#include "base/thread_pool.hpp"
#include "kernels/kernels.hpp"

namespace minent::manifold {

struct Box {
  float low[3];
  float high[3];
};

class KdTree {
 public:
  explicit KdTree(Index size);

  // Partitions the points into cells. The result depends only on `embedding`.
  void build_cells(const kernels::EmbeddingView& embedding, ThreadPool& pool);
  // Updates the positions and centers of mass from `embedding`, without changing the cells.
  void update_bodies(const kernels::EmbeddingView& embedding, ThreadPool& pool);

  // Returns the bodies of the points in tree order, followed by those of the cells.
  const kernels::Body* get_bodies() const { return bodies_.data(); }
  std::uint32_t get_point_index(Index body) const { return sorted_points_[body].point; }

  // Returns the interaction list for any target in `box`: bodies that together contain every point exactly
  // once. A cell is accepted as one body if width^2 < angle^2 (distance^2 + softening). The softening term is
  // valid because the kernel is flat near 0. The result points into `scratch`.
  Span<const std::uint32_t> select_bodies(const Box& box, float angle, float softening,
                                          std::vector<std::uint32_t>& scratch) const;

 private:
  struct Cell {
    std::uint32_t begin;
    std::uint32_t end;
    std::uint32_t left;  // index of the left child, or 0 in a leaf; the right child is left + 1
    float squared_width;
  };
  struct IndexedPoint {
    float position[3];
    std::uint32_t point;
  };

  void partition_cell(Cell& cell);

  Index size_;
  std::vector<Cell> cells_;  // in breadth-first order
  std::vector<Index> level_starts_;
  std::vector<IndexedPoint> sorted_points_;
  std::vector<kernels::Body> bodies_;
};

template <class Item>
Box compute_bounding_box(const Item* first, const Item* last) {
  Box box{{first->position[0], first->position[1], first->position[2]},
          {first->position[0], first->position[1], first->position[2]}};
  for (; first != last; ++first) {
    for (int d = 0; d < 3; ++d) {
      box.low[d] = std::min(box.low[d], first->position[d]);
      box.high[d] = std::max(box.high[d], first->position[d]);
    }
  }
  return box;
}

}  // namespace minent::manifold
