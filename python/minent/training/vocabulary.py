"""Chooses the tokens that get a vector, and remembers the counts of those that are still too rare."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.corpus.corpus import Corpus
from minent.corpus.token_counts import Pruning
from minent.corpus.vocabulary import (
    TrimRule,
    describe_empty_vocabulary,
    select_vocabulary,
    sort_by_descending_count,
)
from minent.formats.state import State
from minent.training.communicator import Communicator
from minent.training.config import TrainingConfig
from minent.training.sharding import merge_token_counts
from minent.utils.arrays import Indices
from minent.utils.keys import Keys

MAX_PENDING_COUNTS = 1 << 20


class CorpusCounts(NamedTuple):
    keys: Keys
    counts: Indices
    sentence_count: int
    token_count: int


def count_tokens(shard: Corpus, pruning: Pruning, communicator: Communicator) -> CorpusCounts:
    """Return the counts over all ranks. `pruning` may drop rare keys."""
    sizes = communicator.sum_array(np.array([len(shard), shard.total_words + shard.dropped_token_count]))
    if communicator.size == 1:
        return CorpusCounts(shard.key_table, shard.counts, *sizes.tolist())
    merged = merge_token_counts(shard, communicator, pruning)
    return CorpusCounts(merged.keys, merged.counts, *sizes.tolist())


@dataclass(frozen=True)
class PendingCounts:
    """The counts of tokens below `min_count`, by sorted 64-bit hashes, so no rare token is stored as text."""

    hashes: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))

    def find_entries(self, hashes: NDArray[np.uint64]) -> Indices:
        """Return each hash's index, or -1."""
        if not len(self.hashes):
            return np.full(len(hashes), -1)
        indices = np.searchsorted(self.hashes, hashes) % len(self.hashes)
        return np.where(self.hashes[indices] == hashes, indices, -1)

    def replace_entries(self, removed: Indices, hashes: NDArray[np.uint64], counts: Indices) -> PendingCounts:
        """Return a table with other entries. Past the limit it keeps the highest counts, and the newest."""
        all_hashes = np.concatenate([hashes, np.delete(self.hashes, removed)])
        all_counts = np.concatenate([counts.clip(max=2**32 - 1), np.delete(self.counts, removed)])
        if len(all_hashes) > MAX_PENDING_COUNTS:
            kept = np.argsort(-all_counts, kind="stable")[:MAX_PENDING_COUNTS]
            all_hashes, all_counts = all_hashes[kept], all_counts[kept]
        order = np.argsort(all_hashes)
        return PendingCounts(all_hashes[order], all_counts[order].astype(np.uint32))

    def get_state(self) -> State:
        return State("PendingCounts", {"pending.hashes": self.hashes, "pending.counts": self.counts}, {})

    @classmethod
    def from_state(cls, state: State) -> PendingCounts:
        if "pending.hashes" not in state.arrays:
            return cls()
        hashes = state.get_array("pending.hashes", np.uint64, None)
        return cls(hashes, state.get_array("pending.counts", np.uint32, len(hashes)))


class VocabularyChange(NamedTuple):
    """What some counts add to a vocabulary."""

    known_rows: Indices
    known_counts: Indices
    new_keys: Keys
    new_counts: Indices
    pending_counts: PendingCounts


def plan_vocabulary_change(
    keys: Keys,
    counts: Indices,
    vocabulary: Keys,
    pending: PendingCounts,
    config: TrainingConfig,
    trim_rule: TrimRule | None,
) -> VocabularyChange:
    """Decide which of `keys` join `vocabulary`, without modifying anything."""
    rows = vocabulary.find_indices(keys)
    is_known = rows >= 0
    hashes = _core.fingerprint_keys(keys.packed)
    entries = pending.find_entries(hashes)
    total_counts = counts.copy()
    total_counts[entries >= 0] += pending.counts[entries[entries >= 0]]

    max_size = min(filter(None, (config.max_vocab_size, config.max_final_vocab)), default=None)
    selected = select_vocabulary(keys, total_counts, config.min_count, max_size, trim_rule)
    if not len(selected) and not len(vocabulary):
        raise ValueError(describe_empty_vocabulary(keys, counts, config.min_count, max_size))
    selected = selected[~is_known[selected]]
    if config.sorted_vocab:
        selected = sort_by_descending_count(selected, total_counts)

    is_pending = ~is_known & (total_counts < config.min_count)
    is_pending[selected] = False
    pending = pending.replace_entries(entries[entries >= 0], hashes[is_pending], total_counts[is_pending])
    return VocabularyChange(
        rows[is_known], counts[is_known], keys.take(selected), total_counts[selected], pending
    )
