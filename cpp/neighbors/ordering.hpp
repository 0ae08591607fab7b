// Orders points so that each block is spatially compact, and blocks with close indices are close in space.
#pragma once

#include <vector>

#include "base/thread_pool.hpp"
#include "neighbors/quantizer.hpp"

namespace minent::neighbors {

// Blocks are the leaves of a binary partition tree: the paths to blocks a and b diverge at the highest set
// bit of a ^ b.
std::vector<Row> compute_spatial_order(const Points& points, std::vector<Row> rows,
                                       const Quantizer& quantizer, ThreadPool& pool);

}  // namespace minent::neighbors
