"""The counts of words and candidate phrases."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.corpus.corpus import Corpus
from minent.formats.state import State, get_key_arrays
from minent.utils.arrays import Indices
from minent.utils.keys import Keys, Packed


@dataclass(frozen=True, eq=False)
class PhraseCounts:
    """An immutable table of counts, so that a reader needs no lock.

    Attributes:
        keys: The words and candidate phrases.
        counts: The count of each key.
        splits: For each key, the sizes in bytes of its first and last word (see cpp/phrases/counts.hpp).
        token_count: The number of tokens that were counted.
        distinct_count: The number of keys before pruning.
    """

    keys: Packed
    counts: Indices
    splits: NDArray[np.uint32]
    token_count: int = 0
    distinct_count: int = 0

    @classmethod
    def create_empty(cls) -> PhraseCounts:
        return cls(Keys.from_iterable([]).packed, np.zeros(0, np.int64), np.zeros(0, np.uint32))

    @property
    def arrays(self) -> tuple[Packed, Indices, NDArray[np.uint32]]:
        """The table in the form that the core takes."""
        return self.keys, self.counts, self.splits

    @cached_property
    def count_by_key(self) -> dict[str, int]:
        return dict(zip(map(str, Keys(self.keys).as_list), self.counts.tolist(), strict=True))

    def add_corpus(self, corpus: Corpus, connector_words: Iterable[str], delimiter: str) -> PhraseCounts:
        """Return a new table that also counts `corpus`."""
        connectors = Keys.from_iterable(connector_words).packed
        ids, offsets = corpus.read_text()
        keys, counts, splits = _core.count_phrases(
            self.arrays, ids, offsets, corpus.key_table.packed, corpus.counts, connectors, delimiter
        )
        return PhraseCounts(keys, counts, splits, self.token_count + corpus.total_words, len(counts))

    def prune_keys(self, min_count: int) -> PhraseCounts:
        """Return a table without the keys whose count is below `min_count`. The totals do not change."""
        indices = np.flatnonzero(self.counts >= min_count)
        splits = self.splits.reshape(-1, 2)[indices].reshape(-1)
        return replace(
            self, keys=Keys(self.keys).take(indices).packed, counts=self.counts[indices], splits=splits
        )

    def get_state(self) -> State:
        arrays = get_key_arrays("keys", Keys(self.keys))
        arrays.update(counts=self.counts, splits=self.splits)
        return State("PhraseCounts", arrays, {"tokens": self.token_count, "distinct": self.distinct_count})

    @classmethod
    def from_state(cls, state: State) -> PhraseCounts:
        keys = state.get_keys("keys")
        counts = state.get_array("counts", np.int64, len(keys))
        splits = state.get_array("splits", np.uint32, 2 * len(keys))
        key_sizes = np.diff(keys.packed[1])
        state.check_invariant(
            (key_sizes >= splits.reshape(-1, 2).T).all(), "a word is longer than its phrase"
        )
        return cls(keys.packed, counts, splits, state.fields["tokens"], state.fields["distinct"])
