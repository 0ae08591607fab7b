// Distances between slots.
#pragma once

#include <cmath>

#include "base/views.hpp"

namespace minent::layout {

enum class Geometry { kEuclidean, kManhattan, kMatrix };

// One row per slot: three coordinates or, for Geometry::kMatrix, the distance to each slot.
struct SlotDistances {
  Matrix<const double> rows;
  Geometry geometry;
};

// Returns body(distance), where distance(a, b) is specialized for the geometry at compile time.
template <class Body>
auto dispatch_distance(const SlotDistances& slot_distances, const Body& body) {
  const double* const values = slot_distances.rows.data;
  const auto get_difference = [values](Index a, Index b, int axis) {
    return values[3 * a + axis] - values[3 * b + axis];
  };
  if (slot_distances.geometry == Geometry::kMatrix)
    return body([rows = slot_distances.rows](Index a, Index b) { return rows[a][b]; });
  if (slot_distances.geometry == Geometry::kManhattan) {
    return body([get_difference](Index a, Index b) {
      return std::abs(get_difference(a, b, 0)) + std::abs(get_difference(a, b, 1)) +
             std::abs(get_difference(a, b, 2));
    });
  }
  return body([get_difference](Index a, Index b) {
    const double x = get_difference(a, b, 0), y = get_difference(a, b, 1), z = get_difference(a, b, 2);
    return std::sqrt(x * x + y * y + z * z);
  });
}

}  // namespace minent::layout
