// Approximate search: a self-join restricted to the block pairs that are likely to contain neighbors.
//
// Each block is first joined with the blocks that have the nearest centers, and then with those that contain
// its neighbors' neighbors. The search stops when the recall on a sample of points reaches a target. The
// recall therefore holds on any data; unstructured data only takes longer.
#pragma once

#include "neighbors/self_join.hpp"

namespace minent::neighbors {

void join_candidate_blocks(SelfJoin& join, ThreadPool& pool);

}  // namespace minent::neighbors
