#include "word2vec/row_cache.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/hogwild.hpp"

namespace minent::word2vec {

HotRows::HotRows(Span<const Index> access_counts, Index count)
    : rows_(access_counts.size), handles_(access_counts.size) {
  count = std::min(count, access_counts.size);
  std::iota(rows_.begin(), rows_.end(), 0);
  std::partial_sort(rows_.begin(), rows_.begin() + count, rows_.end(),
                    [&](Index a, Index b) { return access_counts[a] > access_counts[b]; });
  rows_.resize(count);
  rows_.shrink_to_fit();
  std::iota(handles_.begin(), handles_.end(), static_cast<Handle>(count));
  for (Handle slot = 0; slot < count; ++slot) handles_[rows_[slot]] = slot;
}

RowCache::RowCache(Matrix<float> shared, const HotRows& hot_rows, const UpdatePolicy& policy)
    : shared_(shared),
      hot_rows_(hot_rows),
      policy_(policy),
      hot_count_(shared.row_count > 0 ? hot_rows.get_count() : 0),
      copy_count_(policy.merge_scale > 0 ? hot_count_ : 0),
      local_(copy_count_ * shared.column_count) {
  for (Handle slot = 0; slot < hot_count_; ++slot) {
    float* const row = shared[hot_rows.get_row(slot)];
    addresses_.push_back(slot < copy_count_ ? &local_[slot * shared.column_count] : row);
    if (slot < copy_count_)
      Hogwild::access_shared_memory([&] { std::copy_n(row, shared.column_count, addresses_[slot]); });
  }
  addresses_.push_back(shared.data);
  snapshot_ = local_;
}

void RowCache::resolve_rows(const std::vector<Handle>& handles, kernels::Row* rows,
                            AlignedVector<float>& frozen_copies) const {
  std::transform(handles.begin(), handles.end(), rows, [&](Handle handle) { return get_row(handle); });
  if (!has_frozen_rows()) return;

  const auto is_frozen = [&](Handle handle) { return policy_.frozen_flags[handle] != 0; };
  const std::size_t required_size =
      std::count_if(handles.begin(), handles.end(), is_frozen) * shared_.column_count;
  frozen_copies.resize(std::max(frozen_copies.size(), required_size));
  float* copy = frozen_copies.data();
  for (std::size_t i = 0; i < handles.size(); ++i) {
    if (!is_frozen(handles[i])) continue;
    Hogwild::access_shared_memory([&] { std::copy_n(rows[i].values, shared_.column_count, copy); });
    rows[i].values = std::exchange(copy, copy + shared_.column_count);
  }
}

void RowCache::merge_updates(float job_scale) {
  const Index column_count = shared_.column_count;
  const float scale = job_scale * policy_.merge_scale;
  for (Handle slot = 0; slot < copy_count_; ++slot) {
    float* const shared = shared_[hot_rows_.get_row(slot)];
    float* const local = local_.data() + slot * column_count;
    float* const snapshot = snapshot_.data() + slot * column_count;
    // The update is negated and subtracted, because adding 0 would change a frozen -0 to +0.
    Hogwild::access_shared_memory([&] {
      for (Index d = 0; d < column_count; ++d) {
        const float merged_value = shared[d] - scale * (snapshot[d] - local[d]);
        shared[d] = local[d] = snapshot[d] = merged_value;
      }
    });
  }
}

}  // namespace minent::word2vec
