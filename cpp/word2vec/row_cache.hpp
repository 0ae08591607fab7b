// Hogwild threads would contend for the cache lines of the most frequently accessed ("hot") rows. Each thread
// therefore trains a private copy of those rows, and merges its updates after every job.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "base/views.hpp"
#include "kernels/kernels.hpp"

namespace minent::word2vec {

// Identifies a row. With H hot rows, handles below H are the hot rows, and handle H + r is row r.
using Handle = std::uint32_t;

class HotRows {
 public:
  HotRows() = default;
  HotRows(Span<const Index> access_counts, Index count);

  Handle get_handle(Index row) const { return handles_[row]; }
  Handle get_count() const { return static_cast<Handle>(rows_.size()); }
  Index get_row(Handle handle) const { return handle < get_count() ? rows_[handle] : handle - get_count(); }

 private:
  std::vector<Index> rows_;
  std::vector<Handle> handles_;
};

// How the threads update the rows of one matrix.
struct UpdatePolicy {
  // Multiplies a thread's update of a hot row when it is added to the shared row. With 0, no row is copied.
  float merge_scale = 0;
  // A row has the rate rates[rate_classes[handle]]. A table of rates by handle would be too large to stay
  // cached. Tree nodes have neither.
  const std::uint8_t* rate_classes = nullptr;
  std::vector<kernels::RowRate> rates;
  std::vector<char> frozen_flags;  // by handle, or empty
};

// One thread's view of a shared matrix, with private copies of the hot rows.
class RowCache {
 public:
  RowCache(Matrix<float> shared, const HotRows& hot_rows, const UpdatePolicy& policy);

  // It has no branch, because whether a row is hot would be unpredictable.
  float* get_values(Handle handle) const {
    const Handle slot = std::min(handle, hot_count_);
    return addresses_[slot] + (handle - slot) * shared_.column_count;
  }
  kernels::Row get_row(Handle handle) const {
    return {get_values(handle), policy_.rates[policy_.rate_classes[handle]]};
  }

  // Writes get_row of each handle to `rows`. A frozen row is redirected to a copy in `frozen_copies`, so that
  // the kernels never write it.
  void resolve_rows(const std::vector<Handle>& handles, kernels::Row* rows,
                    AlignedVector<float>& frozen_copies) const;

  // Uses the rows of a cache of the same matrix, which then merges the updates of both.
  void share_copies(const RowCache& owner) {
    addresses_ = owner.addresses_;
    copy_count_ = 0;
  }

  bool has_frozen_rows() const { return !policy_.frozen_flags.empty(); }

  // Adds this thread's updates to the shared rows, times `job_scale` and the policy's scale, and refreshes
  // its copies from them.
  void merge_updates(float job_scale);

 private:
  Matrix<float> shared_;
  const HotRows& hot_rows_;
  const UpdatePolicy& policy_;
  Handle hot_count_, copy_count_;
  AlignedVector<float> local_;
  AlignedVector<float> snapshot_;  // the shared rows after the last merge
  std::vector<float*> addresses_;  // of each hot row, and then of the shared matrix
};

}  // namespace minent::word2vec
