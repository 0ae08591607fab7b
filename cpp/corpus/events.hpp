// Groups the rows of an event table into sentences.
#pragma once

#include "base/thread_pool.hpp"
#include "corpus/text.hpp"

namespace minent {

// Row r has the group groups[r], the item items[r] and the time times[r]. Without times, all are equal.
struct EventsView {
  Span<const std::int32_t> groups;
  Span<const std::int32_t> items;  // indices into item_keys
  Span<const std::int64_t> times;
  Index group_count = 0;
  KeysView item_keys;
};

// Returns a sentence for each group that has rows, with its items in order of time, and then of row.
// There are fewer than 2^32 rows.
EncodedCorpus group_events(const EventsView& events, ThreadPool& pool);

}  // namespace minent
