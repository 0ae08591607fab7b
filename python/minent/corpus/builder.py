"""Encodes a corpus within a bound on memory.

Ids spill to disk when they exceed their fraction of `memory`. When the key table exceeds its fraction, it
spills too, and a new segment starts with an empty table. At the end the tables are merged, and the ids are
renumbered.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.corpus.token_counts import Pruning, TokenCounts
from minent.utils.arrays import Indices, split_row_ranges
from minent.utils.keys import Keys
from minent.utils.resources import limit_memory_budget
from minent.utils.spill import SpillFile
from minent.utils.validation import check_real

DEFAULT_MEMORY = 1e9

_TEXT_MEMORY_FRACTION = 0.25
_TABLE_MEMORY_FRACTION = 0.2  # growing or sorting a table temporarily doubles its size
_BUCKET_COUNT = 4096
_MERGE_BYTES_PER_KEY = 150  # excluding the bytes of the key itself


@dataclass
class _Segment:
    """A range of tokens that was encoded with one key table."""

    end: int  # the offset after its last token
    first_index: int
    key_starts: Indices  # of each bucket, in the spilled tables
    byte_starts: Indices


class _SpilledTables:
    """The key tables of all segments, on disk. A record is a key's length, count and first index."""

    def __init__(self) -> None:
        self.segments: list[_Segment] = []
        self._key_bytes, self._records = SpillFile(np.uint8), SpillFile(np.int64)

    def add_table(self, keys: Keys, counts: Indices, end: int) -> None:
        first_index = self._records.size // 3
        token_counts, bucket_starts = TokenCounts(
            keys, counts, first_index + np.arange(len(keys))
        ).partition_by_hash(_BUCKET_COUNT)
        data, offsets = token_counts.keys.packed
        self._records.write(
            np.column_stack([np.diff(offsets), token_counts.counts, token_counts.first_indices]).ravel()
        )
        self.segments.append(
            _Segment(
                end,
                first_index,
                first_index + bucket_starts,
                self._key_bytes.write(data) + offsets[bucket_starts],
            )
        )

    def read_buckets(self, segment: _Segment, first: int = 0, last: int = _BUCKET_COUNT) -> TokenCounts:
        first_key, last_key = segment.key_starts[[first, last]]
        lengths, counts, first_indices = self._records.read(3 * first_key, 3 * last_key).reshape(-1, 3).T
        key_bytes = self._key_bytes.read(*segment.byte_starts[[first, last]])
        return TokenCounts(Keys((key_bytes, np.append(0, np.cumsum(lengths)))), counts, first_indices)

    def merge_tables(self, pruning: Pruning, memory: float) -> TokenCounts:
        byte_count = self._records.size // 3 * _MERGE_BYTES_PER_KEY + 4 * self._key_bytes.size
        pass_count = min(int(2 * byte_count / memory) + 1, _BUCKET_COUNT)
        bucket_bounds = np.linspace(0, _BUCKET_COUNT, pass_count + 1).astype(int)
        parts = [
            TokenCounts.concatenate(
                [self.read_buckets(segment, first, last) for segment in self.segments]
            ).merge_duplicates(pruning)
            for first, last in itertools.pairwise(bucket_bounds)
        ]
        return TokenCounts.concatenate(parts).sort_by_first_index()

    def iterate_id_mappings(self, keys: Keys) -> Iterator[tuple[int, Indices]]:
        """Yield each segment's end, and the index in `keys` of each of its ids (-1 if pruned)."""
        for segment in self.segments:
            table = self.read_buckets(segment)
            new_ids = np.empty(len(table.keys), np.int64)
            new_ids[table.first_indices - segment.first_index] = keys.find_indices(table.keys)
            yield segment.end, new_ids


class CorpusBuilder:
    """Owns an encoder and its spill files. Call `spill_if_needed` after each block given to `encoder`."""

    def __init__(self, memory: float = DEFAULT_MEMORY, pruning: Pruning | None = None) -> None:
        self.encoder = _core.Encoder()
        self._memory = limit_memory_budget(check_real("memory", memory, 1000))
        self._pruning = pruning or Pruning()
        self._text_files: tuple[SpillFile, SpillFile] | None = None
        self._tables: _SpilledTables | None = None

    def spill_if_needed(self) -> None:
        if self.encoder.count_table_bytes() > _TABLE_MEMORY_FRACTION * self._memory:
            self._end_segment()
        elif self.encoder.count_text_bytes() > _TEXT_MEMORY_FRACTION * self._memory:
            self._spill_text()

    def finish_encoding(self) -> tuple[NDArray[np.uint32], Indices, Keys, Indices, int]:
        """Return the ids, offsets, keys, counts and the number of pruned tokens."""
        if self._tables is None and not (self._pruning.is_required and self._pruning.min_count > 1):
            ids, offsets = (
                self.encoder.take_text()
                if self._text_files is None
                else (part.map_array() for part in self._spill_text())
            )
            keys, counts = self.encoder.take_table()
            return ids, offsets, Keys(keys), counts, 0
        tables = self._end_segment()
        kept_counts = tables.merge_tables(self._pruning, self._memory)
        ids, offsets = self._renumber_ids(tables.iterate_id_mappings(kept_counts.keys))
        return ids, offsets, kept_counts.keys, kept_counts.counts, tables.segments[-1].end - len(ids)

    def _spill_text(self) -> tuple[SpillFile, SpillFile]:
        self._text_files = self._text_files or (SpillFile(np.uint32), SpillFile(np.int64))
        ids, offsets = self.encoder.take_text()
        self._text_files[0].write(ids)
        self._text_files[1].write(offsets)
        return self._text_files

    def _end_segment(self) -> _SpilledTables:
        end, (keys, counts) = self._spill_text()[0].size, self.encoder.take_table()
        self._tables = self._tables or _SpilledTables()
        self._tables.add_table(Keys(keys), counts, end)
        return self._tables

    def _renumber_ids(self, id_mappings: Iterator[tuple[int, Indices]]) -> tuple[NDArray[Any], Indices]:
        """Apply each segment's id mapping, and turn sentences without a kept token into empty documents.

        The spill files are rewritten in place, since the write position never passes the read position.
        """
        ids, offsets = self._spill_text()
        segment_start = kept_token_count = last_offset = 0
        read_index = write_index = 1  # in `offsets`
        for segment_end, id_mapping in id_mappings:
            for block in split_row_ranges(segment_end - segment_start, 1):
                first, last = segment_start + block.start, segment_start + block.stop
                new_ids = id_mapping[ids.read(first, last)]
                is_kept = new_ids >= 0
                old_ends = offsets.read(read_index, min(read_index + last - first, offsets.size))
                old_ends = old_ends[old_ends <= last]
                new_ends = kept_token_count + np.cumsum(is_kept)[old_ends - first - 1]
                is_emptied = np.diff(new_ends, prepend=last_offset) == 0
                self.encoder.mark_emptied_sentences(is_emptied.view(np.uint8))
                new_ids, new_ends = new_ids[is_kept], new_ends[~is_emptied]
                ids.write(new_ids, kept_token_count)
                offsets.write(new_ends, write_index)
                read_index += len(old_ends)
                write_index += len(new_ends)
                kept_token_count += len(new_ids)
                last_offset = new_ends.max(initial=last_offset)
            segment_start = segment_end
        return ids.map_array(kept_token_count), offsets.map_array(write_index)
