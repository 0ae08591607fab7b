"""Atomic file replacement through a temporary file.

A writer holds a lock on its temporary file, which the system releases when the process ends. An unlocked
temporary file is therefore stale, and the next write to the same path removes it.
"""

import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
lazy import tempfile

if sys.platform != "win32":
    import fcntl

_MAX_PREFIX_LENGTH = 40  # keeps the temporary name below the limit of 255 bytes


def _acquire_lock(descriptor: int) -> None:
    """Lock the file until `descriptor` is closed, if the file system supports locks."""
    if sys.platform != "win32":
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)


def _remove_if_unlocked(path: Path) -> None:
    """Remove the file, or raise OSError if a writer is using it."""
    if sys.platform == "win32":
        path.unlink()  # fails while the file is open
    else:
        with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


def _remove_stale_files(directory: Path, prefix: str) -> None:
    pattern = re.compile(re.escape(prefix) + r"[0-9a-f]{8}\.tmp")
    with suppress(OSError):  # the directory may be writable but not readable
        for name in filter(pattern.fullmatch, os.listdir(directory)):
            with suppress(OSError):
                _remove_if_unlocked(directory / name)


@contextmanager
def _create_locked_file(directory: Path, target: Path) -> Iterator[Path]:
    """Yield a new file in `directory`, with at most the permissions of `target`, and remove it on exit."""
    prefix = f".{target.name[:_MAX_PREFIX_LENGTH]}."
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666
    _remove_stale_files(directory, prefix)
    while True:
        path = directory / f"{prefix}{os.urandom(4).hex()}.tmp"
        descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode)
        try:
            _acquire_lock(descriptor)
            if path.exists():  # another writer may have removed it before it was locked
                if sys.platform == "win32":  # an open file cannot be renamed
                    os.close(descriptor)
                    descriptor = -1
                yield path
                return
        finally:
            if descriptor >= 0:
                os.close(descriptor)
            path.unlink(missing_ok=True)


@contextmanager
def create_temporary_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file that can replace `path`, and remove it on exit. An OSError names `path`."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise IsADirectoryError(errno.EISDIR, "Is a directory, not a file", os.fspath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    with ExitStack() as stack:
        try:
            temporary_path = stack.enter_context(_create_locked_file(target.parent, target))
        except OSError as error:
            if not os.path.ismount(target):
                raise OSError(error.errno, error.strerror, os.fspath(path)) from None
            # A bind-mounted file can be writable although its directory is not.
            temporary_path = stack.enter_context(_create_locked_file(Path(tempfile.gettempdir()), target))
        yield temporary_path


def _overwrite_in_place(source: Path, target: Path) -> None:
    """Copy `source` into `target`. Space is reserved first, so that a full disk leaves `target` unchanged."""
    with open(source, "rb") as source_file, open(target, "rb+") as target_file:
        _acquire_lock(target_file.fileno())
        old_size, new_size = target.stat().st_size, source.stat().st_size
        if new_size > old_size and hasattr(os, "posix_fallocate"):
            try:
                os.posix_fallocate(target_file.fileno(), old_size, new_size - old_size)
            except OSError as error:
                if error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
                    target_file.truncate(old_size)
                    raise OSError(error.errno, error.strerror, os.fspath(target)) from None
        shutil.copyfileobj(source_file, target_file)
        target_file.truncate()
        os.fsync(target_file.fileno())


@contextmanager
def replace_file_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that is synced to disk and replaces `path` if the block succeeds.

    A bind-mounted file cannot be replaced, so it is overwritten after the block, which is not atomic.
    """
    target = Path(os.path.realpath(path))
    with create_temporary_file(path) as temporary_path:
        mode = (target if target.exists() else temporary_path).stat().st_mode
        yield temporary_path
        if temporary_path.parent == target.parent:
            with open(temporary_path, "rb+") as file:
                os.fsync(file.fileno())
            temporary_path.chmod(stat.S_IMODE(mode))
            try:
                os.replace(temporary_path, target)
                return
            except OSError as error:
                if error.errno not in (errno.EBUSY, errno.EXDEV):
                    raise
        _overwrite_in_place(temporary_path, target)
