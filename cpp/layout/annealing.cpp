#include "layout/annealing.hpp"

#include <chrono>
#include <cmath>
#include <mutex>

#include "layout/moves.hpp"

namespace minent::layout {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Index kSwapsPerBatch = 2048;
// In this final fraction of a run, only swaps that do not increase the cost are accepted.
constexpr double kQuenchFraction = 0.03;
// With fewer swaps per item than this, a run starts at a lower temperature. Otherwise it would randomize an
// initial layout that it has no time to recover.
constexpr double kSwapsForFullTemperature = 2e3;
// The search ends early when this many runs have reached the best cost.
constexpr int kConvergedRunCount = 50;

// One thread's simulated annealing. Feedback controls the temperature so that the acceptance rate of
// cost-increasing swaps decays exponentially. The schedule is therefore independent of the cost scale.
template <class Moves>
class AnnealingChain {
 public:
  AnnealingChain(Moves moves, const SearchConfig& config, Random random)
      : moves_(std::move(moves)),
        config_(config),
        random_(random),
        slots_(config.initial_slots.begin(), config.initial_slots.end()),
        items_(config.slot_terms.row_count, kNoItem),
        pinned_(slots_.size(), 1) {
    for (Index item = 0; item < config.initial_slots.size; ++item) items_[slots_[item]] = item;
    for (const Index item : config.movable_items) pinned_[item] = 0;
  }

  const std::vector<Index>& get_slots() const { return slots_; }

  double compute_cost() const {
    double total = moves_.compute_cost(slots_);
    for (Index item = 0; item < config_.initial_slots.size; ++item)
      total += compute_linear_cost(item, slots_[item]);
    return total;
  }

  // Performs one run, which ends at `deadline` or after max_swap_count swaps.
  void run_annealing(Clock::time_point deadline, ThreadPool& pool, int worker) {
    const Clock::time_point begin = Clock::now();
    // Limits the run length, so that small problems get many restarts.
    const double max_swap_count = 20 * std::pow(double(config_.movable_items.size + 2), 4);
    double swap_count = 0;
    for (double progress = 0; progress < 1;) {
      const double swaps_per_item =
          swap_count / std::max(progress, 1e-9) / double(config_.movable_items.size);
      const double initial_acceptance =
          std::max(Moves::kInitialAcceptance * std::min(swaps_per_item / kSwapsForFullTemperature, 1.0),
                   4 * Moves::kFinalAcceptance);
      const bool is_quenching = progress > 1 - kQuenchFraction;
      try_swaps(is_quenching
                    ? 0
                    : initial_acceptance * std::pow(Moves::kFinalAcceptance / initial_acceptance, progress));
      swap_count += kSwapsPerBatch;
      pool.throw_if_cancelled(worker);
      const auto elapsed_ticks = double((Clock::now() - begin).count());
      const auto available_ticks = double(std::max<Clock::rep>((deadline - begin).count(), 1));
      progress = std::max(swap_count / max_swap_count, elapsed_ticks / available_ticks);
    }
  }

  // Randomizes the layout and resets the temperature, so that the next run is independent of the last.
  void shuffle_items() {
    for (const Index a : config_.movable_items) {
      const Index to = random_.draw_integer(static_cast<std::uint32_t>(items_.size()));
      if (const Swap swap{a, items_[to], slots_[a], to}; is_allowed(swap)) apply_swap(swap);
    }
    temperature_ = batch_count_ = 0;
  }

 private:
  bool is_allowed(const Swap& swap) const {
    return swap.b != swap.a && (swap.b == kNoItem || pinned_[swap.b] == 0);
  }

  void apply_swap(const Swap& swap) {
    moves_.apply_swap(swap);
    std::swap(items_[swap.from], items_[swap.to]);
    slots_[swap.a] = swap.to;
    if (swap.b != kNoItem) slots_[swap.b] = swap.from;
  }

  double compute_linear_cost(Index item, Index slot) const {
    const double* const terms = config_.item_terms[item];
    return std::inner_product(terms, terms + config_.item_terms.column_count, config_.slot_terms[slot], 0.0);
  }

  void try_swaps(double acceptance) {
    double uphill_count = 0, accepted_count = 0, total_increase = 0;
    const double temperature = acceptance > 0 ? temperature_ : 0;
    for (Index attempt = 0; attempt < kSwapsPerBatch; ++attempt) {
      next_item_ = next_item_ + 1 < config_.movable_items.size ? next_item_ + 1 : 0;
      const Index a = config_.movable_items[next_item_], to = moves_.propose_slot(a, slots_, random_);
      const Swap swap{a, items_[to], slots_[a], to};
      if (!is_allowed(swap)) continue;
      double cost_change = moves_.compute_cost_change(swap, slots_) + compute_linear_cost(a, to) -
                           compute_linear_cost(a, swap.from);
      if (swap.b != kNoItem)
        cost_change += compute_linear_cost(swap.b, swap.from) - compute_linear_cost(swap.b, to);
      if (cost_change > 0) {
        const double scaled_increase = cost_change / moves_.get_temperature_scale(swap);
        uphill_count += 1;
        total_increase += scaled_increase;
        if (scaled_increase >= 12 * temperature ||
            random_.draw_uniform() >= std::exp(-scaled_increase / temperature))
          continue;
        accepted_count += 1;
      }
      apply_swap(swap);
    }
    if (uphill_count == 0 || acceptance == 0) return;
    if (temperature_ == 0) temperature_ = 1e-3 * total_increase / uphill_count;
    // The gain is small because a batch has few accepted swaps. It is larger at first, to find the
    // temperature's order of magnitude quickly.
    const double gain = std::max(0.004, 0.3 / std::sqrt(++batch_count_));
    temperature_ *= std::exp(gain * std::max(1 - accepted_count / (uphill_count * acceptance), -4.0));
  }

  Moves moves_;
  const SearchConfig& config_;
  Random random_;
  std::vector<Index> slots_, items_;
  std::vector<char> pinned_;
  Index next_item_ = 0;
  double temperature_ = 0;
  double batch_count_ = 0;
};

// Runs an independent chain with restarts on each thread, and returns the layout with the lowest cost.
template <class MakeMoves>
std::vector<Index> run_chains(const MakeMoves& make_moves, const SearchConfig& config, ThreadPool& pool) {
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                           std::chrono::duration<double>(config.time_limit));
  std::vector<Index> best_slots(config.initial_slots.begin(), config.initial_slots.end());
  double best_cost = HUGE_VAL;
  int best_run_count = 0;
  std::mutex mutex;
  // Updates the best layout, and returns whether enough runs have reached its cost to stop.
  const auto record_result = [&](const std::vector<Index>& slots, double cost) {
    const std::lock_guard<std::mutex> lock(mutex);
    const double tolerance = 1e-9 * std::abs(cost);
    if (cost < best_cost - tolerance) {
      best_slots = slots;
      best_cost = cost;
      best_run_count = 0;
    }
    best_run_count += cost <= best_cost + tolerance;
    return best_run_count >= kConvergedRunCount + pool.size();
  };
  const bool can_swap = config.movable_items.size > 0 && config.slot_terms.row_count > 1;
  pool.run_tasks(can_swap ? pool.size() : 0, [&](Index task, int worker) {
    AnnealingChain chain(make_moves(), config, Random(config.seed, task));
    for (Index run = 0; !record_result(chain.get_slots(), chain.compute_cost()) && Clock::now() < deadline;
         ++run) {
      if (run > 0) chain.shuffle_items();
      chain.run_annealing(deadline, pool, worker);
    }
  });
  return best_slots;
}

}  // namespace

std::vector<Index> assign_dense(const kernels::KernelTable& kernels, Matrix<const float> flows,
                                Matrix<const float> distances, const SearchConfig& config, ThreadPool& pool) {
  return run_chains([&] { return DenseMoves(kernels, flows, distances, config.initial_slots); }, config,
                    pool);
}

std::vector<Index> assign_sparse(const SparseView& flows, const SlotDistances& slot_distances,
                                 Matrix<const std::int32_t> neighbor_slots, const SearchConfig& config,
                                 ThreadPool& pool) {
  return dispatch_distance(slot_distances, [&](const auto& distance) {
    return run_chains([&] { return SparseMoves(flows, distance, neighbor_slots, config.item_terms); }, config,
                      pool);
  });
}

}  // namespace minent::layout
