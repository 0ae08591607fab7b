// The interface between the optimizer and t-SNE or SNE.
//
// With affinities p that sum to 1, both have the gradient 4 * (attraction - repulsion * scale). For t-SNE,
//
//     attraction_i = sum_j p_ij u_ij (y_i - y_j),    repulsion_i = sum_j w_ij u_ij (y_i - y_j),
//
// and scale = 1 / Z, where Z is the sum of w over all pairs (van der Maaten and Hinton, 2008).
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "base/thread_pool.hpp"
#include "base/views.hpp"

namespace minent::manifold {

struct Forces {
  std::vector<float> attraction;
  std::vector<float> repulsion;
  double scale = 0;
};

// Embeddings and forces use the objective's internal layout: row r is point get_order()[r], padded to
// get_stride() floats.
class Objective {
 public:
  virtual ~Objective() = default;

  const std::vector<std::uint32_t>& get_order() const { return order_; }
  int get_stride() const { return stride_; }

  // `displacement` is the root-mean-square movement of the points since the last call. Infinity invalidates
  // all cached results.
  virtual const Forces& compute_forces(const float* embedding, double displacement, ThreadPool& pool) = 0;

  // -sum p ln q, which is the KL divergence plus the entropy of p.
  virtual double compute_cross_entropy(const float* embedding, ThreadPool& pool) = 0;

 protected:
  Objective(std::vector<std::uint32_t> order, int stride) : order_(std::move(order)), stride_(stride) {
    forces_.attraction.resize(order_.size() * stride);
    forces_.repulsion.resize(order_.size() * stride);
  }
  Index size() const { return static_cast<Index>(order_.size()); }

  Forces forces_;

 private:
  std::vector<std::uint32_t> order_;
  int stride_;
};

}  // namespace minent::manifold
