"""File input and atomic file output, with compression chosen by the extension."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from minent.utils.atomic_write import create_temporary_file, replace_file_atomically

PathLike = str | os.PathLike[str]

FIGURE_EXTENSIONS = (".png", ".svg", ".pdf")
_MAX_SYMLINK_DEPTH = 40
_CODECS: dict[str, Callable[..., Any]] = {
    ".gz": lambda raw, mode: gzip.GzipFile("", mode, 6, raw, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
# zipfile raises RuntimeError for an encrypted member or an unsupported method, such as Deflate64.
_DECOMPRESSION_ERRORS = (
    EOFError,
    OSError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
    zipfile.BadZipFile,
)


def expand_path(path: PathLike) -> PathLike:
    """Replace a leading ~ with the home directory. Any other path is returned unchanged."""
    return os.path.expanduser(path) if os.fspath(path).startswith("~") else path


def _get_suffix(path: PathLike) -> str:
    return Path(path).suffix.lower()


def is_compressed(path: PathLike) -> bool:
    return _get_suffix(path) in (*_CODECS, ".zip")


def get_extension(path: PathLike) -> str:
    """Return the lowercase extension of the format: ".csv" for "Orders.CSV.gz"."""
    return _get_suffix(Path(path).stem if is_compressed(path) else path)


def get_content_extension(path: PathLike) -> str:
    """Like `get_extension`, for a file to read. That of "archive.zip" is that of its only member."""
    if _get_suffix(path) != ".zip":
        return get_extension(path)
    with (
        suppress(zipfile.BadZipFile),
        zipfile.ZipFile(expand_path(path)) as archive,
    ):  # `open_input` reports it
        return get_extension(_get_only_member(archive, path)) or get_extension(path)
    return get_extension(path)


def _reject_tar_archive(path: PathLike) -> None:
    if get_extension(path) in (".tar", ".tgz", ".tbz2", ".txz"):
        raise ValueError(f"{path} is a tar archive; extract it, or compress a single file, as in .gz or .zst")


def _get_only_member(archive: zipfile.ZipFile, path: PathLike) -> str:
    names = [
        name
        for name in archive.namelist()
        if not name.endswith(("/", ".DS_Store")) and "__MACOSX/" not in name
    ]
    if len(names) != 1:
        raise ValueError(
            f"{path} contains {len(names)} files, not one ({', '.join(names[:5])}); extract it first"
        )
    return names[0]


@contextmanager
def open_input(path: PathLike) -> Iterator[IO[bytes]]:
    """Open `path` for binary reading, decompressing .gz, .bz2, .xz, .zst and .zip. "-" is standard input."""
    if path == "-":
        yield sys.stdin.buffer
        return
    _reject_tar_archive(path)
    suffix = _get_suffix(path)
    with open(expand_path(path), "rb") as raw, ExitStack() as stack:
        if not is_compressed(path):
            yield raw
            return
        try:
            if suffix == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(raw))
                yield stack.enter_context(archive.open(_get_only_member(archive, path)))
            else:
                yield stack.enter_context(_CODECS[suffix](raw, "rb"))
        except _DECOMPRESSION_ERRORS as error:
            raise ValueError(
                f"{path} is truncated, damaged, or not a {suffix} file that Python can decompress: {error}"
            ) from error


def _find_descriptor(path: PathLike) -> int | None:
    """Return N if `path` is /dev/fd/N, /proc/self/fd/N or a symlink to one, such as /dev/stdout."""
    descriptor_directories = set(map(os.path.realpath, ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")))
    # realpath(path) would also follow the last link, to the file that the descriptor has open.
    for _ in range(_MAX_SYMLINK_DEPTH):
        directory, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(directory) in descriptor_directories:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(directory, os.readlink(path))
    return None


def _is_stream(path: PathLike) -> bool:
    is_special_file = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return is_special_file or _find_descriptor(path) is not None


def _open_stream(path: PathLike) -> IO[bytes]:
    """Open a pipe, device or descriptor. A descriptor is not reopened, which would truncate its file."""
    descriptor = _find_descriptor(path)
    if descriptor is None:
        return open(path, "wb")
    if text_stream := {1: sys.stdout, 2: sys.stderr}.get(descriptor):
        text_stream.flush()
    try:
        os.write(descriptor, b"")  # fails if the descriptor is closed or read-only
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    return open(descriptor, "wb", closefd=False)


def check_mappable_path(path: PathLike) -> None:
    """Raise ValueError if `path` is a stream or has the extension of a compressed file."""
    if path == "-" or _is_stream(path) or is_compressed(path):
        raise ValueError(
            f"minent's own format needs a plain file, so that it can be memory-mapped; "
            f"{path} is compressed or a stream"
        )


def check_writable(path: PathLike) -> None:
    """Raise the OSError that writing to `path` would raise, so that a long job can fail before it starts."""
    _reject_tar_archive(path := expand_path(path))
    if _find_descriptor(path) is not None:
        _open_stream(path).close()
    elif path != "-" and not _is_stream(path):
        with create_temporary_file(path):
            pass


@contextmanager
def open_output(path: PathLike, append: bool = False) -> Iterator[IO[bytes]]:
    """Open `path` for an atomic write, compressed by its extension. Streams and "-" are written directly."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    _reject_tar_archive(path := expand_path(path))
    with ExitStack() as stack:
        is_stream = _is_stream(path)
        if is_stream:
            raw = stack.enter_context(_open_stream(path))
        else:
            temporary_path = stack.enter_context(replace_file_atomically(path))
            raw = stack.enter_context(open(temporary_path, "wb"))
        suffix = _get_suffix(path)
        if append and not is_stream and os.path.isfile(path):
            if suffix == ".zip":
                raise ValueError(f"cannot append to the archive {path}; use .gz, .bz2, .xz or .zst")
            existing_file = stack.enter_context(open(path, "rb"))
            shutil.copyfileobj(existing_file, raw)
            existing_file.seek(max(existing_file.tell() - 1, 0))
            if suffix not in _CODECS and existing_file.read() not in (b"", b"\n"):
                raw.write(b"\n")
        if suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED))
            yield stack.enter_context(archive.open(Path(path).stem, "w", force_zip64=True))
        else:
            yield stack.enter_context(_CODECS[suffix](raw, "wb")) if suffix in _CODECS else raw
