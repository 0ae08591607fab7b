#include "corpus/events.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

namespace minent {
namespace {

constexpr Index kRowsPerPoll = 1 << 20;
constexpr Index kMinPartRows = 1 << 12;
constexpr Index kGroupsPerTask = 1 << 10;
constexpr Index kPrefetchDistance = 16;

struct Event {
  std::int64_t time;
  std::uint32_t row;
  std::int32_t item;

  bool operator<(const Event& other) const { return std::tie(time, row) < std::tie(other.time, other.row); }
};

// A counting sort by group. Returns the offset of each group in `sorted`.
std::vector<Index> sort_by_group(const EventsView& events, Event* sorted, ThreadPool& pool) {
  const Span<const std::int32_t> groups = events.groups;
  // Each part of the rows has its own cursor in every group. Together they take at most 4 bytes per row.
  const Index part_count =
      std::clamp<Index>(groups.size / (events.group_count + kMinPartRows), 1, pool.size());
  const Index part_size = divide_rounding_up(groups.size, part_count) + 1;
  std::vector<std::vector<std::uint32_t>> cursors(part_count, std::vector<std::uint32_t>(events.group_count));
  pool.run_ranges(groups.size, part_size, [&](Index begin, Index end, int) {
    std::vector<std::uint32_t>& counts = cursors[begin / part_size];
    for (Index row = begin; row < end; ++row) ++counts[groups[row]];
  });
  std::vector<Index> starts(events.group_count + 1);
  for (Index group = 0; group < events.group_count; ++group) {
    Index end = starts[group];
    for (auto& part : cursors) end += std::exchange(part[group], static_cast<std::uint32_t>(end));
    starts[group + 1] = end;
  }
  pool.run_ranges(groups.size, part_size, [&](Index begin, Index end, int worker) {
    std::vector<std::uint32_t>& part = cursors[begin / part_size];
    for (Index row = begin; row < end; ++row) {
      if (row % kRowsPerPoll == 0) pool.throw_if_cancelled(worker);
      if (row + kPrefetchDistance < end) prefetch_address(sorted + part[groups[row + kPrefetchDistance]]);
      const std::int64_t time = events.times.size != 0 ? events.times[row] : 0;
      sorted[part[groups[row]]++] = {time, static_cast<std::uint32_t>(row), events.items[row]};
    }
  });
  return starts;
}

}  // namespace

EncodedCorpus group_events(const EventsView& events, ThreadPool& pool) {
  const Index row_count = events.groups.size;
  const LargeArray<Event> sorted(row_count);
  const std::vector<Index> starts = sort_by_group(events, sorted.get(), pool);
  pool.run_ranges(events.group_count, kGroupsPerTask, [&](Index begin, Index end, int) {
    for (Index group = begin; group < end; ++group) {
      Event *const first = sorted.get() + starts[group], *const last = sorted.get() + starts[group + 1];
      if (!std::is_sorted(first, last)) std::sort(first, last);
    }
  });

  EncodedCorpus corpus;
  corpus.offsets.push_back(0);
  for (Index group = 0; group < events.group_count; ++group) {
    if (starts[group + 1] > starts[group]) corpus.offsets.push_back(starts[group + 1]);
  }
  constexpr TokenId kUnseen = UINT32_MAX;
  std::vector<TokenId> id_by_item(events.item_keys.size(), kUnseen);
  TokenId* const ids = corpus.ids.append_uninitialized(row_count);
  for (Index i = 0; i < row_count; ++i) {
    TokenId& id = id_by_item[sorted[i].item];
    if (id == kUnseen) {
      id = static_cast<TokenId>(corpus.keys.size());
      corpus.keys.push_back(events.item_keys[sorted[i].item]);
      corpus.counts.push_back(0);
    }
    ++corpus.counts[ids[i] = id];
  }
  return corpus;
}

}  // namespace minent
