"""Splits a large corpus into random chunks that fit in memory. Each consists of long sequential ranges."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from minent.corpus.corpus import Corpus
from minent.corpus.mapped_file import iterate_verified_blocks, read_verified
from minent.utils.arrays import Indices
from minent.utils.spill import release_pages

Text = tuple[NDArray[np.uint32], Indices]

CHUNK_TOKENS = 1 << 25
_RANGES_PER_CHUNK = 256


def count_chunks(corpus: Corpus) -> int:
    return max(-(-corpus.total_words // CHUNK_TOKENS), 1)


def _search_offsets(corpus: Corpus, token_indices: Indices) -> tuple[Indices, Indices]:
    """Return the index and the value of the first offset at or after each of the sorted `token_indices`."""
    indices, values = np.empty_like(token_indices), np.empty_like(token_indices)
    block_start = first = 0
    for offsets in iterate_verified_blocks(corpus.offsets):
        last = int(np.searchsorted(token_indices, offsets[-1], "right"))
        block_indices = np.searchsorted(offsets, token_indices[first:last])
        indices[first:last], values[first:last] = block_start + block_indices, offsets[block_indices]
        block_start, first = block_start + len(offsets), last
    return indices, values


def find_split_points(corpus: Corpus, part_count: int, max_shift: int = 0) -> Indices:
    """Return the token bounds of `part_count` nearly equal parts.

    A bound moves to the end of its sentence if the distance is below `max_shift` or half of a part.
    """
    bounds = np.linspace(0, corpus.total_words, part_count + 1).astype(np.int64)
    _, sentence_ends = _search_offsets(corpus, bounds)
    is_near = sentence_ends - bounds < max(corpus.total_words / part_count / 2, max_shift)
    return np.where(is_near, sentence_ends, bounds)


def _read_sentence_starts(offsets: Indices, begin: int, end: int) -> Indices:
    """Return 0 and the `offsets` above `begin`, relative to `begin`. All `offsets` are in [begin, end)."""
    starts = read_verified(offsets) - begin
    return np.append(0, starts[starts > 0])[: end - begin]


def find_sentence_starts(corpus: Corpus, begin: int, end: int) -> Indices:
    """Return the sentence starts of the token range [begin, end), relative to `begin`."""
    (first, last), _ = _search_offsets(corpus, np.array([begin, end], np.int64))
    return _read_sentence_starts(corpus.offsets[first:last], begin, end)


def iterate_chunks(corpus: Corpus, chunk_count: int, seed: int) -> Iterator[Text]:
    """Yield the ids and offsets of `chunk_count` chunks, which together hold each token once.

    The chunks of a loaded corpus are verified private copies. Each chunk reuses the previous one's buffer.
    """
    if chunk_count == 1:
        yield corpus.read_text()
        return
    bounds = find_split_points(corpus, chunk_count * _RANGES_PER_CHUNK)
    sentence_indices, _ = _search_offsets(corpus, bounds)
    shuffled_ranges = np.random.default_rng(seed).permutation(len(bounds) - 1)
    ranges_by_chunk = np.sort(shuffled_ranges.reshape(chunk_count, -1))
    buffer = np.empty(np.diff(bounds)[ranges_by_chunk].sum(axis=1).max(), np.uint32)
    for range_indices in ranges_by_chunk:
        ids, offsets = corpus.ids, corpus.offsets
        token_count, starts = 0, []
        for index in range_indices:
            begin, end = bounds[index : index + 2].tolist()
            first, last = sentence_indices[index : index + 2]
            buffer[token_count : token_count + end - begin] = read_verified(ids[begin:end])
            starts.append(token_count + _read_sentence_starts(offsets[first:last], begin, end))
            token_count += end - begin
            release_pages(ids)
        release_pages(offsets)
        yield buffer[:token_count], np.concatenate([*starts, [token_count]])
