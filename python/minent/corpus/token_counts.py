"""Exact counts of keys that were counted in parts, merged one bucket of hashes at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minent import _core
from minent.utils.arrays import Indices
from minent.utils.keys import Keys


@dataclass
class Pruning:
    """Keeps the keys that occur at least `min_count` times or are in `known_keys`.

    Unless `is_required`, it applies only if the key table exceeds its memory budget.
    """

    min_count: int = 1
    known_keys: Keys | None = None
    is_required: bool = False

    def find_kept_indices(self, keys: Keys, counts: Indices) -> Indices:
        is_kept = counts >= self.min_count
        if self.known_keys is not None and len(self.known_keys) and not is_kept.all():
            is_kept |= self.known_keys.find_indices(keys) >= 0
        return np.flatnonzero(is_kept)


@dataclass
class TokenCounts:
    """Keys with their counts. Sorting by `first_indices` gives the order of first occurrence."""

    keys: Keys
    counts: Indices
    first_indices: Indices

    @classmethod
    def concatenate(cls, parts: Sequence[TokenCounts]) -> TokenCounts:
        lengths = np.concatenate([[0], *(np.diff(part.keys.packed[1]) for part in parts)])
        keys = Keys((np.concatenate([part.keys.packed[0] for part in parts]), np.cumsum(lengths)))
        return cls(
            keys,
            np.concatenate([part.counts for part in parts]),
            np.concatenate([part.first_indices for part in parts]),
        )

    def take(self, rows: Indices) -> TokenCounts:
        return TokenCounts(self.keys.take(rows), self.counts[rows], self.first_indices[rows])

    def partition_by_hash(self, bucket_count: int) -> tuple[TokenCounts, Indices]:
        """Return the entries sorted by hash bucket, and the offset of each bucket."""
        buckets = _core.hash_keys(self.keys.packed) % bucket_count
        bucket_starts = np.append(0, np.cumsum(np.bincount(buckets, minlength=bucket_count)))
        return self.take(
            np.argsort(buckets.astype(np.min_scalar_type(bucket_count)), kind="stable")
        ), bucket_starts

    def merge_duplicates(self, pruning: Pruning) -> TokenCounts:
        """Return each key that `pruning` keeps once, with its total count and its first entry's index."""
        first_rows = self.keys.find_indices(self.keys)
        totals = np.zeros(len(first_rows), np.int64)
        np.add.at(totals, first_rows, self.counts)
        distinct_rows = np.flatnonzero(first_rows == np.arange(len(first_rows)))
        distinct = TokenCounts(self.keys, totals, self.first_indices).take(distinct_rows)
        return distinct.take(pruning.find_kept_indices(distinct.keys, distinct.counts))

    def sort_by_first_index(self) -> TokenCounts:
        return self.take(np.argsort(self.first_indices))
