"""Divides a corpus among the ranks, and merges their token counts."""

import codecs
import os
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np

from minent import _core
from minent.corpus.chunks import find_sentence_starts, find_split_points
from minent.corpus.corpus import Corpus
from minent.corpus.mapped_file import iterate_verified_blocks, read_verified
from minent.corpus.token_counts import Pruning, TokenCounts
from minent.text.sources import TextReader
from minent.training.communicator import Communicator
from minent.utils.files import is_compressed
from minent.utils.text_files import list_sources, read_text_blocks

# A longer line or sentence may be split between two ranks.
_MAX_LINE_LENGTH, _MAX_SENTENCE_TOKENS = 1 << 20, 100_000
_MIN_SEGMENT_LENGTH = 1 << 14
_LINE_END, _SPACE = re.compile(r"[\r\n]"), re.compile(r"[ \t]")
# In these encodings, a whitespace byte is never part of another character.
_SPLITTABLE_ENCODINGS = ("utf-8", "ascii", "iso8859", "cp125", "gb", "big5", "euc")
# Of a file or a corpus, this much is compared between the ranks.
_SAMPLE_BYTES, _SAMPLE_TOKENS = 1 << 14, 1 << 20


class CorpusShard(Corpus):
    """A corpus that has been divided already."""


def _mark_as_shard(corpus: Corpus) -> CorpusShard:
    shard = CorpusShard.__new__(CorpusShard)
    vars(shard).update(vars(corpus))
    return shard


class _FileRange:
    """The bytes of a file from `position` to `end`, as a stream."""

    def __init__(self, path: Any, begin: int, end: int) -> None:
        self.name, self.position, self._end = os.fspath(path), begin, end

    def read(self, size: int) -> bytes:
        with open(self.name, "rb") as file:
            file.seek(self.position)
            data = file.read(min(size, self._end - self.position))
        self.position += len(data)
        return data


class _SegmentStream:
    """Strings as a stream."""

    def __init__(self, path: Any, segments: Iterator[str]) -> None:
        self.name, self._segments = os.fspath(path), segments

    def read(self, size: int) -> str:
        return next(self._segments, "")


def _find_boundary(file: IO[bytes], offset: int, file_size: int) -> int:
    """Return the offset after the next line end, or in a very long line after the next space."""
    if not 0 < offset < file_size:
        return min(max(offset, 0), file_size)
    file.seek(offset - 1)
    while data := file.read(_MAX_LINE_LENGTH):
        if match := re.search(rb"[\r\n]", data) or (file.tell() < file_size and re.search(rb"[ \t]", data)):
            return file.tell() - len(data) + match.end()
    return file_size


def _find_segment_end(text: str, start: int) -> int | None:
    """Like `_find_boundary`, in text that may continue."""
    earliest = start + _MIN_SEGMENT_LENGTH
    match = _LINE_END.search(text, earliest, earliest + _MAX_LINE_LENGTH)
    match = match or _SPACE.search(text, earliest + _MAX_LINE_LENGTH)
    return match.end() if match else None


def _iterate_segments(path: Any, reader: TextReader) -> Iterator[str]:
    text = ""
    for block in read_text_blocks(path, reader.encoding, " \t\n\r", reader.unicode_errors):
        text, start = text + block, 0
        while end := _find_segment_end(text, start):
            yield text[start:end] + "\n"
            start = end
        text = text[start:]
    yield text + "\n"


def _fingerprint_file(path: Any) -> tuple[int, int]:
    with open(path, "rb") as file:
        return os.path.getsize(path), zlib.crc32(file.read(_SAMPLE_BYTES))


def _fingerprint_corpus(corpus: Corpus) -> tuple[int, ...]:
    """The order within a sentence is ignored, since `list(a_set)` differs between processes."""
    hashes = _core.hash_keys(corpus.key_table.packed).astype(np.uint64)
    offsets = read_verified(corpus.offsets[:_SAMPLE_TOKENS])
    offsets = offsets[offsets < _SAMPLE_TOKENS]
    sentence_sums = np.append(np.uint64(0), np.cumsum(hashes[read_verified(corpus.ids[: offsets[-1]])]))[
        offsets
    ]
    count_checksum = int(hashes @ corpus.counts.astype(np.uint64))
    return corpus.total_words, len(corpus), count_checksum, zlib.crc32(sentence_sums.data)


def _is_equal_on_all_ranks(value: Any, communicator: Communicator) -> bool:
    return all(other == value for other in communicator.gather_values(value))


def _open_sources(paths: list[Any], reader: TextReader, communicator: Communicator) -> Iterator[Any]:
    """Yield this rank's parts of the files, which together are about its fraction of their bytes."""
    sizes = list(map(os.path.getsize, paths))
    rank, rank_count = communicator.rank, communicator.size
    total_size = sum(sizes)
    # These offsets are relative to the current file.
    begin, end = (
        total_size * rank // rank_count,
        total_size * (rank + 1) // rank_count,
    )
    is_splittable = codecs.lookup(reader.encoding).name.startswith(_SPLITTABLE_ENCODINGS)
    for path, size in zip(paths, sizes, strict=True):
        if is_splittable and not is_compressed(path):
            if begin < size and end > 0:
                with open(path, "rb") as file:
                    yield _FileRange(path, _find_boundary(file, begin, size), _find_boundary(file, end, size))
        elif 4 * size * rank_count > total_size:
            # It is large and not seekable, so every rank reads it and keeps every rank_count-th segment.
            yield _SegmentStream(path, islice(_iterate_segments(path, reader), rank, None, rank_count))
        elif begin <= 0 < end:
            yield path
        begin, end = begin - size, end - size


def read_shard(paths: Any, communicator: Communicator, **options: Any) -> Corpus:
    """Read this rank's part of text files. The options are those of `Corpus.from_file`."""
    sources = list_sources(paths)
    if not all(isinstance(path, str | os.PathLike) and os.path.isfile(path) for path in sources):
        raise ValueError("under MPI the corpus must be in files, since ranks cannot share a stream")
    reader = TextReader(**{name: options[name] for name in options.keys() & vars(TextReader())})
    fingerprints = list(map(_fingerprint_file, sources))
    if not _is_equal_on_all_ranks(fingerprints, communicator):
        raise ValueError(
            "the ranks see different files; give all the same paths, or each its own Corpus.from_file"
        )
    # A table cannot be cut at any line, and all ranks must learn the same lexicon.
    if options.get("tokenizer") == "segmenter" or not all(map(reader.is_line_delimited, sources)):
        return take_shard(Corpus.from_file(paths, **options), communicator)
    return _mark_as_shard(Corpus.from_file(list(_open_sources(sources, reader, communicator)), **options))


def take_shard(corpus: Corpus, communicator: Communicator) -> Corpus:
    """If all ranks hold the same corpus, each takes a part. Otherwise each holds its shard already."""
    if communicator.size == 1 or isinstance(corpus, CorpusShard):
        return corpus
    if not _is_equal_on_all_ranks(_fingerprint_corpus(corpus), communicator):
        return _mark_as_shard(corpus)
    split_points = find_split_points(corpus, communicator.size, _MAX_SENTENCE_TOKENS)
    begin, end = split_points[communicator.rank : communicator.rank + 2].tolist()
    ids, counts = corpus.ids[begin:end], np.zeros(len(corpus.counts), np.int64)
    for block in iterate_verified_blocks(ids):
        np.add.at(counts, block, 1)
    shard = CorpusShard(
        ids, np.append(find_sentence_starts(corpus, begin, end), end - begin), corpus.key_table, counts
    )
    shard.has_order, shard.tokenizer = corpus.has_order, corpus.tokenizer
    shard.dropped_token_count = corpus.dropped_token_count if communicator.is_root else 0
    return shard


def merge_token_counts(shard: Corpus, communicator: Communicator, pruning: Pruning) -> TokenCounts:
    """Each rank sums one bucket of the keys, so that none has to hold all the rare ones."""
    origins = (communicator.rank << 32) + np.arange(len(shard.counts))
    local_counts, starts = TokenCounts(shard.key_table, shard.counts, origins).partition_by_hash(
        communicator.size
    )
    buckets = [local_counts.take(np.arange(*starts[rank : rank + 2])) for rank in range(communicator.size)]
    merged_bucket = TokenCounts.concatenate(communicator.exchange_values(buckets)).merge_duplicates(pruning)
    return TokenCounts.concatenate(communicator.gather_values(merged_bucket)).sort_by_first_index()
