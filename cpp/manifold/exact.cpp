#include "manifold/exact.hpp"

#include <cmath>

namespace minent::manifold {
namespace {

constexpr Index kRowsPerTask = 32;

std::vector<std::uint32_t> make_identity_order(Index size) {
  std::vector<std::uint32_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

ExactObjective::ExactObjective(const kernels::KernelTable& kernels, const SparseView& p, int dimension_count,
                               float dof)
    : Objective(make_identity_order(p.get_row_count()), dimension_count),
      kernels_(kernels),
      p_(p),
      dof_(dof),
      width_(round_to_multiple(size(), kernels::kMaxLanes)),
      coordinates_(dimension_count * width_),
      log_sums_(width_) {}

const Forces& ExactObjective::compute_forces(const float* embedding, double, ThreadPool& pool) {
  compute_all_pairs(embedding, false, pool);
  return forces_;
}

double ExactObjective::compute_cross_entropy(const float* embedding, ThreadPool& pool) {
  const double cost = compute_all_pairs(embedding, true, pool);
  if (dof_ != 0) return cost - std::log(forces_.scale);
  return cost + std::accumulate(log_sums_.begin(), log_sums_.end(), 0.0) / double(size());
}

// Writes the forces, and returns the sum of -p ln w.
double ExactObjective::compute_all_pairs(const float* embedding, bool include_cost, ThreadPool& pool) {
  for (Index i = 0; i < size(); ++i) {
    for (int d = 0; d < get_stride(); ++d) coordinates_[d * width_ + i] = embedding[i * get_stride() + d];
  }
  const auto for_each_row = [&](const auto& visit) {
    return sum_in_order(pool, size(), kRowsPerTask, [&](Index begin, Index end, int) {
      std::vector<float> p(width_), scratch(2 * width_);
      double sum = 0;
      for (Index i = begin; i < end; ++i) {
        sum += visit({coordinates_.data(), get_stride(), size(), width_, i, dof_, p.data(), log_sums_.data(),
                      scratch.data()},
                     p);
      }
      return sum;
    });
  };
  if (dof_ == 0) {
    for_each_row([&](const kernels::DenseRow& row, std::vector<float>&) {
      return log_sums_[row.point] = kernels_.compute_dense_log_sum(row);
    });
  }
  std::vector<double> costs(size());
  const double total = for_each_row([&](const kernels::DenseRow& row, std::vector<float>& p) {
    const Index i = row.point;
    for (Index index = p_.starts[i]; index < p_.starts[i + 1]; ++index)
      p[p_.columns[index]] = p_.values[index];
    const auto sums = kernels_.compute_dense_forces(row, include_cost, &forces_.attraction[i * get_stride()],
                                                    &forces_.repulsion[i * get_stride()]);
    std::fill(p.begin(), p.end(), 0.0F);
    costs[i] = sums.cost;
    return sums.total;
  });
  forces_.scale = dof_ == 0 ? 0.5 / double(size()) : 1 / std::max(total, 1e-30);
  return std::accumulate(costs.begin(), costs.end(), 0.0);
}

}  // namespace minent::manifold
