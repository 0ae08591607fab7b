"""minent's file format: safetensors, with a version and checksums. docs/files.md specifies it."""

import json
import math
import mmap
import os
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from minent.formats.migrations import migrate_state
from minent.formats.sniffing import is_archive, reject_foreign_format
from minent.formats.state import State
from minent.utils.atomic_write import replace_file_atomically
from minent.utils.files import PathLike, check_mappable_path, expand_path, is_compressed, open_input
from minent.utils.spill import compute_checksum, release_pages

VERSION = 2

_MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
_MAX_CHECKSUM = 2**32 - 1
_BLOCK_ITEMS = 1 << 19
_DTYPES = {"BOOL": "|b1", "U8": "|u1", "I8": "|i1"} | {
    f"{kind}{8 * itemsize}": f"<{kind.lower()}{itemsize}" for kind in "UIF" for itemsize in (2, 4, 8)
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def _get_stored_dtype(array: NDArray[Any]) -> str:
    return array.dtype.newbyteorder("<").str


def _convert_numpy_scalar(value: object) -> object:
    if not isinstance(value, np.generic):
        raise TypeError(f"{value!r:.60} has the type {type(value).__name__}")
    return value.item()


def _copy_as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=_convert_numpy_scalar))


def _check_state(path: PathLike, state: State) -> None:
    """Raise TypeError or ValueError for an array or field that the format cannot store."""
    for name, array in state.arrays.items():
        if not isinstance(name, str) or name == "__metadata__":
            raise ValueError(f"cannot save {path}: the array name {name!r} is reserved or not a string")
        if array.dtype.kind not in "biuf" or _get_stored_dtype(array) not in _DTYPE_NAMES:
            raise TypeError(
                f"cannot save {path}: the array {name!r} has dtype {array.dtype}; "
                "convert it to bool, or to integers or floats of at most 64 bits"
            )
        if np.any(getattr(array, "mask", False)):
            raise ValueError(f"cannot save {path}: the array {name!r} has masked values; fill them first")
    for name, value in state.fields.items():
        try:
            _copy_as_json(value)
        except (TypeError, ValueError, RecursionError) as error:
            raise TypeError(f"cannot save {path}: the field {name!r} is not valid JSON: {error}") from error


def _format_header(state: State, checksums: dict[str, int]) -> bytes:
    """Return the safetensors header for arrays that are stored in the order of `checksums`."""
    entries, descriptions, offset = {}, {}, 0
    for name, checksum in checksums.items():
        array = state.arrays[name]
        dtype, data_offsets = _get_stored_dtype(array), (offset, offset + array.nbytes)
        entries[name] = {"dtype": _DTYPE_NAMES[dtype], "shape": array.shape, "data_offsets": data_offsets}
        descriptions[name] = [dtype, array.shape, checksum]
        offset += array.nbytes
    descriptions = {name: descriptions[name] for name in state.arrays}  # loading restores this order
    contents = json.dumps({"kind": state.kind, "fields": state.fields, "arrays": descriptions})
    metadata = {"minent": str(VERSION), "contents": contents, "crc32": str(zlib.crc32(contents.encode()))}
    return json.dumps({"__metadata__": metadata} | entries, separators=(",", ":")).encode()


def _iterate_stored_blocks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield the values as contiguous little-endian blocks in C order, without copying the whole array."""
    operand_flags: Any = ["readonly", "contig"]  # NumPy's stubs lack "contig"
    blocks: Any = np.nditer(
        array,
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=operand_flags,
        op_dtypes=_get_stored_dtype(array),
        order="C",
        buffersize=_BLOCK_ITEMS,
    )
    for block in blocks:
        yield block
        release_pages(array)


def _write_array(file: IO[bytes], array: NDArray[Any]) -> int:
    """Write `array` and return the checksum of the written bytes."""
    checksum = 0
    for block in _iterate_stored_blocks(array):
        data = block.tobytes()  # a copy, which no other thread can modify between the two uses
        checksum = zlib.crc32(data, checksum)
        file.write(data)
    return checksum


def _compute_stored_checksum(array: NDArray[Any]) -> int:
    checksum = 0
    for block in _iterate_stored_blocks(array):
        checksum = zlib.crc32(block.data, checksum)
    return checksum


def save_archive(path: PathLike, state: State) -> None:
    """Write `state` atomically. After any error, an existing file at `path` is unchanged.

    The safetensors library is not used: it needs a contiguous copy of each array, cannot compute checksums
    while it writes, and leaves its own temporary file behind if the process is killed.

    Raises:
        TypeError, ValueError: `load_archive` could not load an array or a field of `state`.
        RuntimeError: Another thread or a signal handler modified an array during the call.
    """
    check_mappable_path(path)
    _check_state(path, state)
    # Both versions of the header must describe the same state, even if another thread modifies it.
    arrays = {name: np.asarray(array).view() for name, array in state.arrays.items()}
    state = State(state.kind, arrays, _copy_as_json(state.fields))
    # Decreasing item sizes keep every array aligned without padding, which safetensors forbids.
    names = sorted(state.arrays, key=lambda name: -state.arrays[name].itemsize)
    # The header is written last. Reserve space for the longest checksums, including the header's own.
    header_size = len(_format_header(state, dict.fromkeys(names, _MAX_CHECKSUM))) + len(str(_MAX_CHECKSUM))
    header_size += -header_size % 8
    if 8 + header_size > _MAX_HEADER_BYTES:
        raise ValueError(
            f"cannot save {path}: the header would take {header_size:,} bytes, and the limit is "
            f"{_MAX_HEADER_BYTES:,}; store less in the settings and the history"
        )
    with replace_file_atomically(expand_path(path)) as temporary_path, open(temporary_path, "wb") as file:
        file.seek(8 + header_size)
        checksums = {name: _write_array(file, state.arrays[name]) for name in names}
        file.seek(0)
        file.write(header_size.to_bytes(8, "little") + _format_header(state, checksums).ljust(header_size))
        if hasattr(os, "posix_fadvise"):  # starts the write to disk, which then overlaps the verification
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        for name in names:
            if _compute_stored_checksum(state.arrays[name]) != checksums[name]:
                raise RuntimeError(
                    f"cannot save {path}: the array {name!r} was modified during the save; "
                    "save when no other thread is training or modifying the object"
                )


def _parse_header(path: PathLike, text: bytes) -> tuple[int, dict[str, Any], dict[str, Any]]:
    try:
        header = json.loads(text)
        metadata = dict(header.get("__metadata__") or {})
        version = int(metadata.get("minent", 0))
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: its header cannot be parsed") from error
    if not version:
        raise ValueError(
            f"{path} is a safetensors file that minent did not write; load its matrix with safetensors, "
            "and use KeyedVectors.from_arrays"
        )
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this minent reads up to {VERSION}; upgrade minent"
        )
    contents = str(metadata.get("contents"))
    if metadata.get("crc32") != str(zlib.crc32(contents.encode(errors="replace"))):
        raise ValueError(f"{path} is damaged: its header fails its checksum")
    return version, header, json.loads(contents)


def load_archive(
    path: PathLike, kinds: tuple[str, ...], mmap_mode: str | None, verify: bool = False
) -> State:
    """Return the state stored at `path`, whose kind must be in `kinds`.

    With `mmap_mode="r"`, the arrays are read-only memory maps, and their checksums are checked only if
    `verify` is true, since that reads the whole file.
    """
    if mmap_mode not in (None, "r"):
        raise ValueError(
            f"mmap={mmap_mode!r} must be None or 'r'; mapped vectors are copied if you change them"
        )
    if is_compressed(path):
        with open_input(path) as stream:
            reject_foreign_format(path, stream.read(64))
        raise ValueError(
            f"{path} is compressed; decompress it if minent saved it, or use load_word2vec_format"
        )
    with open(expand_path(path), "rb") as file:
        head, file_size = file.read(64), os.fstat(file.fileno()).st_size
        reject_foreign_format(path, head)
        if not is_archive(head):
            raise ValueError(
                f"{path} is not a file that minent's save wrote, or is truncated; "
                "for word2vec's and GloVe's formats, use KeyedVectors.load_word2vec_format"
            )
        data_start = 8 + int.from_bytes(head[:8], "little")
        if data_start > min(file_size, _MAX_HEADER_BYTES):
            raise ValueError(f"{path} is truncated or damaged: it ends within its header")
        file.seek(8)
        version, header, contents = _parse_header(path, file.read(data_start - 8))
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mmap_mode else None
        try:
            state = State(contents["kind"], {}, dict(contents["fields"]), os.fspath(path))
            if state.kind not in kinds:
                raise ValueError(f"{path} holds {state.kind}, not {kinds[0]}; open it with {state.kind}.load")
            for name, (*description, checksum) in contents["arrays"].items():
                entry = header[name]
                dtype, shape = np.dtype(_DTYPES[entry["dtype"]]), entry["shape"]
                begin, end = (data_start + offset for offset in entry["data_offsets"])
                count = math.prod(shape)
                is_consistent = [dtype.str, shape] == description and end - begin == count * dtype.itemsize
                state.check_invariant(
                    is_consistent and data_start <= begin <= end, f"the header entry of {name!r} is invalid"
                )
                if end > file_size:
                    raise ValueError(
                        f"{path} is truncated: it has {file_size:,} bytes, and needs at least {end:,}"
                    )
                if mapping is None:
                    file.seek(begin)
                    array = np.fromfile(file, dtype, count)
                else:
                    array = np.frombuffer(mapping, dtype, count, begin)
                    state.check_invariant(array.flags.aligned, f"the array {name!r} is not aligned")
                if mapping is None or verify:
                    state.check_invariant(
                        compute_checksum(array) == checksum, f"the array {name!r} fails its checksum"
                    )
                state.arrays[name] = array.reshape(shape)
            migrate_state(state, version)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(
                f"{path} is damaged: its header has a missing or invalid entry: {error}"
            ) from error
    return state
