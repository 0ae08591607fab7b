// The Viterbi algorithm for dividing a sequence of units into words.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "base/thread_pool.hpp"

namespace minent::text {

class ViterbiDecoder {
 public:
  ViterbiDecoder(ThreadPool& pool, int worker) : pool_(pool), worker_(worker) {}

  // Calls emit(begin, end) for each word of the division of [0, unit_count) with the lowest total cost.
  // list_words(begin, add) calls add(length, cost) for each word that starts at `begin`, including length 1.
  template <class ListWords, class Emit>
  void find_best_path(Index unit_count, const ListWords& list_words, const Emit& emit) {
    suffixes_.resize(unit_count + 1);
    suffixes_[unit_count].cost = 0;
    for (Index begin = unit_count - 1; begin >= 0; --begin) {
      if (++step_count_ == 0) pool_.throw_if_cancelled(worker_);
      Suffix best{std::numeric_limits<double>::infinity(), 1};
      list_words(begin, [&](Index length, double cost) {
        cost += suffixes_[begin + length].cost;
        if (cost < best.cost) best = {cost, length};
      });
      suffixes_[begin] = best;
    }
    for (Index begin = 0; begin < unit_count; begin += suffixes_[begin].first_word_length)
      emit(begin, begin + suffixes_[begin].first_word_length);
  }

 private:
  struct Suffix {
    double cost;
    Index first_word_length;
  };

  ThreadPool& pool_;
  int worker_;
  std::uint16_t step_count_ = 0;
  std::vector<Suffix> suffixes_;  // the best division of the units from each index on
};

}  // namespace minent::text
