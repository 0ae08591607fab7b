"""Reads word2vec's text and binary files, GloVe's, and fastText's .vec."""

import codecs
import itertools
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minent import _core
from minent.formats.sniffing import is_archive, reject_foreign_format
from minent.utils.arrays import MAX_DIMENSION, Floats
from minent.utils.files import PathLike, open_input
from minent.utils.keys import Keys
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_available_memory, check_integer

_BLOCK_BYTES = 1 << 22
MAX_KEY_BYTES = 1 << 20
_MAX_NUMBER_BYTES = 64
_LINES_SAMPLED = 20
_BYTES_SAMPLED = 1024
_KEY_COLUMN_NAMES = ("", "word", "key", "token", "term", "name", "item", "node", "id", "index", "label")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_HEADER = re.compile(rb"\s*(\d{1,20})[ \t]+(\d{1,20})[ \t]*(\r*\n|\r)")
_LINE = re.compile(rb"\S[^\r\n]*")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_TEXT_ROW = re.compile(rb"\S+[ \t]+[-+]?[\d.,]+([ \t]*|[ \t][ -~\t]*)|\S+[ \t][ -~\t]{12,}")


@dataclass
class _FileLayout:
    declared_row_count: int | None  # None if there is no header
    dimension: int
    binary: bool
    start: int

    @property
    def min_row_bytes(self) -> int:
        return self.dimension * (4 if self.binary else 2) + 1


def _count_trailing_numbers(line: bytes) -> int:
    return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, reversed(line.split()[1:])))


def _sample_lines(head: bytes, start: int) -> list[bytes]:
    return [line[0] for line in itertools.islice(_LINE.finditer(head, start), _LINES_SAMPLED)]


def _is_binary(head: bytes, start: int, dimension: int) -> bool:
    """Return False if the first row is text, even with an error that the parser will report."""
    lines = _sample_lines(head, start)
    if not lines or _count_trailing_numbers(lines[0]) >= dimension:
        return False
    # The bytes of a float can resemble a short line of text, as in b"26\r?", so later bytes count too.
    has_control_byte = _CONTROL_BYTE.search(head, start, start + _BYTES_SAMPLED) is not None
    return has_control_byte or not _TEXT_ROW.fullmatch(lines[0])


def _detect_layout(head: bytes, binary: bool | None, no_header: bool) -> _FileLayout:
    if not head.strip():
        raise ValueError("the file is empty")
    if not no_header and (header := _HEADER.match(head + b"\n")):
        declared_row_count, dimension = int(header[1]), int(header[2])
        check_integer("the header's dimension", dimension, 1, MAX_DIMENSION)
        if binary is None:
            binary = _is_binary(head, header.end(), dimension)
        return _FileLayout(declared_row_count, dimension, binary, header.end())
    if binary:
        raise ValueError("a binary file must start with a header line: the number of rows and the dimension")
    lines = _sample_lines(head, 0)
    counts = Counter(map(_count_trailing_numbers, lines))
    has_blank_key = head[:1] in (b" ", b"\t")  # then the first line's first number counted as its key
    dimension = max(counts, key=lambda count: (counts[count], count * has_blank_key))
    if not 1 <= dimension <= MAX_DIMENSION:
        first_line = lines[0][:50].decode(errors="ignore").expandtabs(1)
        is_text = first_line.isprintable() and not _CONTROL_BYTE.search(head, 0, _BYTES_SAMPLED)
        raise ValueError(
            f"it starts with {repr(first_line) if is_text else 'binary data'}, which is neither a header nor "
            "a key and its numbers; fields are separated by spaces or tabs, and numbers have a decimal point"
        )
    return _FileLayout(None, dimension, False, 0)


def _read_rows(
    blocks: Iterator[bytes], layout: _FileLayout, limit: int | None, size_hint: int
) -> tuple[bytes, Floats]:
    """Return the newline-terminated keys and the vectors. Allocation follows the data, not the header."""
    max_row_count = min(count for count in (layout.declared_row_count, limit, 2**62) if count is not None)
    vectors = np.empty((min(max_row_count, size_hint // layout.min_row_bytes), layout.dimension), np.float32)
    labels, row_count, data, thread_count = [], 0, b"", resolve_thread_count()
    for block in itertools.chain(blocks, [] if layout.binary else [b"\n"]):
        data += block
        required_capacity = min(max_row_count, row_count + len(data) // layout.min_row_bytes)
        if required_capacity > len(vectors):
            check_available_memory(
                4 * required_capacity * layout.dimension, "the vectors", "read fewer with limit="
            )
            vectors.resize(
                (min(max_row_count, required_capacity + row_count // 4), layout.dimension), refcheck=False
            )
        parsed_row_count, consumed_bytes, keys = _core.read_rows(
            data, vectors[row_count:], layout.binary, row_count, thread_count
        )
        labels.append(keys)
        row_count += parsed_row_count
        data = data[consumed_bytes:]
        if row_count == limit:
            break
        if row_count == layout.declared_row_count and data.strip():
            raise ValueError(f"the header says {row_count:,} rows, but more follow; correct the header")
        if len(data) > MAX_KEY_BYTES + _MAX_NUMBER_BYTES * layout.dimension:
            raise ValueError(f"row {row_count + 1:,} has no end within {len(data):,} bytes")
    else:
        if layout.declared_row_count is not None and row_count < layout.declared_row_count:
            raise ValueError(
                f"the header says {layout.declared_row_count:,} rows, "
                f"but the file ends before row {row_count + 1:,} is complete"
            )
        if data.strip():
            raise ValueError(f"row {row_count + 1:,} is truncated")
    vectors.resize((row_count, layout.dimension), refcheck=False)
    return b"".join(labels), vectors


def _decode_keys(labels: bytes, encoding: str, errors: str) -> Keys:
    try:
        return Keys.from_lines(labels.decode(encoding, errors))
    except UnicodeDecodeError as error:
        row = labels.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"the key of row {row:,} is not {encoding}. If it was truncated within a character, pass "
            "unicode_errors='replace' or 'ignore' (--unicode-errors); or pass the file's encoding="
        ) from error


def is_column_header(keys: Keys, vectors: Floats) -> bool:
    """Return whether the first row is like pandas' header "word 0 1 2 3", and the second is unlike it."""
    dimension = vectors.shape[1]
    if len(vectors) < 2 or dimension < 2 or vectors[0, 0] not in (0, 1) or (np.diff(vectors[0]) != 1).any():
        return False
    is_key_name = str(keys.get_keys([0])[0]).casefold() in _KEY_COLUMN_NAMES
    return is_key_name or (dimension > 3 and bool((vectors[1] % 1).any()))


def lacks_keys(keys: Keys) -> bool:
    return len(keys) > 1 and all(
        re.fullmatch(r"-?\d+\.\d{3,}(e[-+]\d+)?", str(key)) for key in keys.get_keys([0, 1])
    )


def read_vectors(
    path: PathLike, binary: bool | None, no_header: bool, limit: int | None, encoding: str, errors: str
) -> tuple[Keys, Floats]:
    codecs.lookup_error(errors)
    encoding = codecs.lookup(encoding).name.removesuffix("-sig")  # the BOM is removed below
    with open_input(path) as stream:
        blocks: Iterator[bytes] = iter(lambda: stream.read(_BLOCK_BYTES), b"")
        if "\n".encode(encoding) != b"\n":  # not ASCII-compatible, such as UTF-16
            blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding, errors))
            encoding = "utf-8"
        head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        reject_foreign_format(path, head)
        if is_archive(head):
            raise ValueError(f"{path} is in minent's own format; open it with KeyedVectors.load")
        try:
            layout = _detect_layout(head, binary, no_header)
            blocks = itertools.chain([head[layout.start :]], blocks)
            size_hint = (
                os.path.getsize(path) if layout.declared_row_count is not None and os.path.isfile(path) else 0
            )
            labels, vectors = _read_rows(blocks, layout, limit, size_hint)
            keys = _decode_keys(labels, encoding, errors)
            if layout.declared_row_count is None and is_column_header(keys, vectors):
                raise ValueError("row 1 looks like column names; delete it, or write with header=False")
            if layout.declared_row_count is None and lacks_keys(keys):
                raise ValueError(
                    "its rows start with fractions, like a matrix without keys; use numpy.loadtxt"
                )
        except ValueError as error:
            hint = (
                "" if binary is None else f" (it was read with binary={binary}; omit it to detect the format)"
            )
            raise ValueError(f"{path}: {error}{hint}") from None

    if layout.declared_row_count is not None and b" " in labels:
        row = labels.count(b"\n", 0, labels.index(b" "))
        warnings.warn(
            f"{path}: row {row + 1:,} has more fields than the header says, and is read with the key "
            f"{keys.get_keys([row])[0]!r}",
            stacklevel=3,
        )
    if len(duplicate_rows := keys.find_repeats()):
        warnings.warn(
            f"{path}: {len(duplicate_rows):,} rows repeat an earlier key and are skipped; the first is "
            f"{keys.get_keys(duplicate_rows[:1])[0]!r} in row {duplicate_rows[0] + 1:,}",
            stacklevel=3,
        )
        return keys.take(np.delete(np.arange(len(keys)), duplicate_rows)), np.delete(
            vectors, duplicate_rows, axis=0
        )
    return keys, vectors
