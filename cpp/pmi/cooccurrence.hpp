// Counts word pairs within an unweighted window, one range of words at a time, without a table of all pairs.
//
// The occurrences in the range are indexed by word. Each word's row is then counted in a dense array and
// written out, so no sorting, hashing or merging is needed.
#pragma once

#include "base/thread_pool.hpp"
#include "corpus/text.hpp"
#include "kernels/kernels.hpp"

namespace minent::pmi {

struct Cooccurrence {
  CorpusView text;
  // By token id; -1 for a token that is removed before windows are formed.
  Span<const Index> rows;
  Span<const Index> counts;  // by row
  Index window;
};

// Returns the cells (i, j) with i < j and j in [begin, end), grouped by j. Their targets are ln(X_ij / (sum_i
// * sum_j)). Writes sums[begin, end), and requires sums[0, begin) from earlier calls.
Buffer<kernels::Cell> count_cells(const Cooccurrence& source, Index begin, Index end, Span<double> sums,
                                  ThreadPool& pool);

}  // namespace minent::pmi
