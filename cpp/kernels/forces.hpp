// The attractive and repulsive forces of Barnes-Hut t-SNE, in 2 and 3 dimensions.
#pragma once

#include <string.h>

#include <utility>

#include "kernels/student_t.hpp"

namespace minent::kernels {
namespace {

// The edges are streamed from memory faster than the hardware prefetcher loads them.
constexpr Index kEdgePrefetchDistance = 512;

// Loads two adjacent floats for each of kLanes / 2 points with scalar 64-bit loads, because gather
// instructions are slower on most processors. `select_lanes` restores the order of the points.
template <std::size_t... Slot>
MINENT_INLINE Floats load_pairs(const float* source, Index stride, const std::uint32_t* points,
                                std::index_sequence<Slot...>) {
  const auto load_pair = [&](std::size_t slot) {
    double bits = 0;
    ::memcpy(&bits, source + points[slot / 2 * 4 + slot % 2] * stride, sizeof bits);
    return bits;
  };
  return xsimd::bitwise_cast<float>(xsimd::batch<double, Arch>(load_pair(Slot)...));
}

// Calls body(weights, differences) for each SIMD vector of a row's edges, where differences[d] is coordinate
// d of y_i - y_j.
template <int Dimensions, class Body>
MINENT_INLINE void for_each_edge(const EdgesView& edges, const float* positions, Index row,
                                 const Body& body) {
  constexpr int stride = Dimensions == 2 ? 2 : 4;
  constexpr auto slots = std::make_index_sequence<kLanes / 2>();
  Floats point_coordinates[Dimensions];
  MINENT_UNROLL
  for (int d = 0; d < Dimensions; ++d) point_coordinates[d] = Floats(positions[row * stride + d]);
  const Index end = edges.starts[row + 1];
  for (Index index = edges.starts[row]; index < end; index += kLanes) {
    prefetch_line<false>(edges.columns + index + kEdgePrefetchDistance);
    prefetch_line<false>(edges.weights + index + kEdgePrefetchDistance);
    Floats differences[Dimensions];
    MINENT_UNROLL
    for (int d = 0; d < Dimensions; d += 2) {
      const Floats a = load_pairs(positions + d, stride, edges.columns + index, slots);
      const Floats b = load_pairs(positions + d, stride, edges.columns + index + 2, slots);
      differences[d] = point_coordinates[d] - select_lanes<4, false>(a, b);
      if (d + 1 < Dimensions) differences[d + 1] = point_coordinates[d + 1] - select_lanes<4, true>(a, b);
    }
    body(load_floats(edges.weights + index), differences);
  }
}

template <class Body>
MINENT_INLINE auto dispatch_embedding(const EmbeddingView& embedding, const Body& body) {
  return dispatch_student_t(embedding.dof, [&](auto kernel) {
    return embedding.stride == 2 ? body(IntConstant<2>(), kernel) : body(IntConstant<3>(), kernel);
  });
}

void compute_attraction(const EdgesView& shared_edges, const EmbeddingView& embedding, Index begin, Index end,
                        float* forces) {
  const EdgesView edges = shared_edges;
  dispatch_embedding(embedding, [&](auto shape, auto kernel) {
    constexpr int dimension_count = decltype(shape)::value;
    for (Index row = begin; row < end; ++row) {
      Floats sums[dimension_count];
      for (Floats& sum : sums) sum = Floats(0.0F);
      for_each_edge<dimension_count>(
          edges, embedding.positions, row, [&](Floats p, const Floats* differences) {
            const Floats attraction_weight =
                p / kernel.template compute_inverse_u<dimension_count>(differences);
            MINENT_UNROLL
            for (int d = 0; d < dimension_count; ++d)
              sums[d] = fma(attraction_weight, differences[d], sums[d]);
          });
      MINENT_UNROLL
      for (int d = 0; d < dimension_count; ++d) forces[row * embedding.stride + d] = reduce_add(sums[d]);
    }
  });
}

double compute_edge_cost(const EdgesView& edges, const EmbeddingView& embedding, Index begin, Index end) {
  return dispatch_embedding(embedding, [&](auto shape, auto kernel) {
    constexpr int dimension_count = decltype(shape)::value;
    double cost = 0;
    for (Index row = begin; row < end; ++row) {
      Floats sum(0.0F);
      for_each_edge<dimension_count>(
          edges, embedding.positions, row, [&](Floats p, const Floats* differences) {
            sum = fma(p,
                      kernel.compute_negative_log_similarity(
                          kernel.template compute_inverse_u<dimension_count>(differences)),
                      sum);
          });
      cost += reduce_add(sum);
    }
    return cost;
  });
}

// Accumulates each body's repulsion on two SIMD vectors of target points at a time.
void compute_repulsion(const Body* bodies, const std::uint32_t* body_indices, Index count,
                       const EmbeddingView& embedding, TargetGroup& targets) {
  dispatch_embedding(embedding, [&](auto shape, auto kernel) {
    constexpr int dimension_count = decltype(shape)::value;
    for (int first = 0; first < kGroupSize; first += 2 * kLanes) {
      Floats forces[2][dimension_count], totals[2];
      MINENT_UNROLL
      for (int v = 0; v < 2; ++v) {
        totals[v] = Floats(0.0F);
        for (Floats& force : forces[v]) force = Floats(0.0F);
      }
      for (Index j = 0; j < count; ++j) {
        const Body& body = bodies[body_indices[j]];
        MINENT_UNROLL
        for (int v = 0; v < 2; ++v) {
          Floats differences[dimension_count];
          MINENT_UNROLL
          for (int d = 0; d < dimension_count; ++d)
            differences[d] = load_floats(&targets.position[d][first + v * kLanes]) - body.position[d];
          const Floats inverse_u = kernel.template compute_inverse_u<dimension_count>(differences);
          const Floats u = Floats(1.0F) / inverse_u;
          const Floats weight = kernel.compute_similarity(inverse_u, u) * body.mass,
                       repulsion_weight = weight * u;
          totals[v] += weight;
          MINENT_UNROLL
          for (int d = 0; d < dimension_count; ++d)
            forces[v][d] = fma(repulsion_weight, differences[d], forces[v][d]);
        }
      }
      MINENT_UNROLL
      for (int v = 0; v < 2; ++v) {
        store_floats(&targets.total[first + v * kLanes], totals[v]);
        for (int d = 0; d < dimension_count; ++d)
          store_floats(&targets.force[d][first + v * kLanes], forces[v][d]);
      }
    }
  });
}

}  // namespace
}  // namespace minent::kernels
