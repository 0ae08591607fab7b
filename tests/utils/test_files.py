import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import run_python

from minent.utils.files import check_writable, open_input, open_output

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes, symlinks and flock")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and posix_fallocate")


@pytest.mark.parametrize("extension", ["", ".gz", ".bz2", ".xz", ".zip", ".GZ"])
def test_compression_round_trip(tmp_path, extension):
    path = tmp_path / f"file{extension}"
    with open_output(path) as stream:
        stream.write(b"otter" * 1000)
    with open_input(path) as stream:
        assert stream.read() == b"otter" * 1000
    assert (path.stat().st_size < 1000) == bool(extension)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", [".gz", ".bz2", ".xz", ".zip"])
def test_truncated_compressed_file_raises_value_error(tmp_path, extension):
    path = tmp_path / f"file{extension}"
    with open_output(path) as stream:
        stream.write(bytes(range(256)) * 50)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="truncated"), open_input(path) as stream:
        stream.read()


def test_failed_write_preserves_existing_file(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")

    def write_and_fail():
        with open_output(path) as stream:
            stream.write(b"new")
            stream.flush()
            assert path.read_bytes() == b"old"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_fail()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_write_preserves_mode_and_symlink(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with open_output(link) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_check_writable_error_names_output_path(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.out.bin"):
        check_writable(tmp_path / "missing" / "out.bin")
    with pytest.raises(IsADirectoryError):
        check_writable(tmp_path)
    check_writable(tmp_path / "fine.bin")
    assert not list(tmp_path.iterdir())


def test_concurrent_writers_keep_their_temporary_files(tmp_path):
    path = tmp_path / "file"
    code = "import sys; from minent.utils.files import check_writable; check_writable(sys.argv[1])"
    with open_output(path) as outer_stream:
        outer_stream.write(b"outer")
        assert run_python(code, path).returncode == 0
        with open_output(path) as inner_stream:
            inner_stream.write(b"inner")
        assert path.read_bytes() == b"inner"
    assert path.read_bytes() == b"outer"
    assert list(tmp_path.iterdir()) == [path]


def test_write_removes_only_stale_temporary_files_of_its_path(tmp_path):
    unrelated_names = {".other.0123abcd.tmp", ".file.backup.tmp", ".file.0123abcd.tmp.old"}
    for name in {*unrelated_names, ".file.0123abcd.tmp"}:
        (tmp_path / name).touch()
    with open_output(tmp_path / "file"):
        pass
    assert set(os.listdir(tmp_path)) == {*unrelated_names, "file"}


@posix_only
@pytest.mark.parametrize("error_number", [None, errno.ENOLCK])
def test_write_survives_removal_before_lock_and_missing_lock_support(tmp_path, monkeypatch, error_number):
    def mock_flock(descriptor, operation):
        if error_number:
            raise OSError(error_number, os.strerror(error_number))
        monkeypatch.undo()
        check_writable(tmp_path / "file")  # removes the temporary file, which is not locked yet

    monkeypatch.setattr("fcntl.flock", mock_flock)
    with open_output(tmp_path / "file") as stream:
        check_writable(tmp_path / "file")
        stream.write(b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.fixture
def mounted_path(tmp_path, monkeypatch):
    """Return a file that cannot be replaced by a rename, like a bind mount."""

    def raise_busy(*_):
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))

    monkeypatch.setattr(os, "replace", raise_busy)
    (tmp_path / "file").write_bytes(b"old\n")
    return tmp_path / "file"


@pytest.mark.parametrize(
    ("data", "append", "expected"),
    [(b"", False, b""), (b"x", False, b"x"), (b"longer", False, b"longer"), (b"new", True, b"old\nnew")],
)
def test_bind_mounted_file_is_overwritten(mounted_path, data, append, expected):
    with open_output(mounted_path, append) as stream:
        stream.write(data)
    assert [path.read_bytes() for path in mounted_path.parent.iterdir()] == [expected]


def test_bind_mounted_file_in_read_only_directory_is_overwritten(mounted_path, monkeypatch):
    def mock_open(path, flags, *arguments, original_open=os.open, **options):
        if flags & os.O_CREAT and Path(path).parent == mounted_path.parent:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return original_open(path, flags, *arguments, **options)

    monkeypatch.setattr(os, "open", mock_open)
    monkeypatch.setattr(os.path, "ismount", lambda path: path == mounted_path)
    with open_output(mounted_path) as stream:
        stream.write(b"new")
    assert mounted_path.read_bytes() == b"new"


@linux_only
def test_full_disk_preserves_bind_mounted_file(mounted_path, monkeypatch):
    def allocate_partially(descriptor, offset, size):
        os.ftruncate(descriptor, offset + size - 1)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "posix_fallocate", allocate_partially)
    with pytest.raises(OSError, match="No space"), open_output(mounted_path) as stream:
        stream.write(b"much longer")
    assert mounted_path.read_bytes() == b"old\n"


@linux_only
@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_descriptor_path_writes_at_descriptor_offset(tmp_path, path, mode):
    code = f"""
from minent.utils.files import check_writable, open_output
print("before")
check_writable({path!r})
with open_output({path!r}, append=True) as stream:
    stream.write(b"data\\n")
print("after")
"""
    (tmp_path / "link").symlink_to("/dev/stdout")
    with open(tmp_path / "log", mode, buffering=0) as log:
        log.write(b"old\n")
        subprocess.run([sys.executable, "-c", code], stdout=log, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_bytes() == b"old\nbefore\ndata\nafter\n"


@linux_only
def test_read_only_descriptor_is_not_writable(tmp_path):
    (tmp_path / "file").touch()
    with open(tmp_path / "file") as file, pytest.raises(OSError, match="/dev/fd/"):
        check_writable(f"/dev/fd/{file.fileno()}")
