"""Detects a file's format from its first bytes."""

import os
import re
from pathlib import Path

from minent.formats.cells import JSON_LINES_EXTENSIONS, TEXT_TABLE_EXTENSIONS
from minent.utils.files import PathLike, expand_path, get_extension, is_compressed

_HEAD_BYTES = 512
_PICKLE = re.compile(rb"\x80[\x02-\x05]|ccopy_reg\n")
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html[ >]|head>)", re.IGNORECASE)
_MARKDOWN_LINE = re.compile(r"\s*(```\w*|(?=.*\|)(?=.*---)[-|: ]+)\s*")  # a fence, or a table's rule
_PARQUET_MAGIC = b"PAR1\x15"
_DESCRIPTION_BY_PATTERN = {
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"\s*<\?xml": "XML, such as a download's error page; open GraphML or GEXF with networkx",
    rb"\xba\x16\x4f\x2f": "a fastText model; use the .vec file that fastText wrote beside it",
    rb"\x93NUMPY": "a NumPy array; open it with numpy.load, and for vectors use KeyedVectors.from_arrays",
    _PARQUET_MAGIC: "a Parquet table; for vectors, open it with pandas and use KeyedVectors.from_arrays",
    rb"ARROW1\0": "an Arrow file; open it with pyarrow.feather.read_table",
    rb"\x89HDF": "an HDF5 file; open it with h5py",
    rb"SQLite format 3\0": "an SQLite database; export its table",
    rb"\x1f\x8b": "compressed with gzip; add the extension .gz, or decompress it",
    rb"BZh[1-9]1AY&SY": "compressed with bzip2; add the extension .bz2, or decompress it",
    rb"\xfd7zXZ\0": "compressed with xz; add the extension .xz, or decompress it",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard; add the extension .zst, or decompress it",
    rb"(?s).{257}ustar(\0| {2}\0)": "a tar archive; extract it",
    rb"\xd0\xcf\x11\xe0|(?s:PK\x03\x04.{26}(\[Content_Types\]|xl/|docProps/|_rels/|mimetype))": (
        "a spreadsheet or another office document; export it as CSV"
    ),
    rb"PK\x03\x04": "a zip archive, such as NumPy's .npz; add the extension .zip, or extract it",
}


def read_head(path: PathLike) -> bytes:
    """Return the first bytes of a regular file, and nothing for a stream, which can be read only once."""
    if not os.path.isfile(path := expand_path(path)):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)


def is_archive(head: bytes) -> bool:
    """Return whether `head` starts like safetensors: an 8-byte header size, then a JSON object."""
    return head[4:9] == b"\0\0\0\0{"


def is_archive_file(path: PathLike) -> bool:
    return is_archive(read_head(path))


def is_parquet(path: PathLike) -> bool:
    """Return whether `path` is a Parquet file, or a directory of them."""
    if get_extension(path) == ".parquet" or read_head(path).startswith(_PARQUET_MAGIC):
        return True
    return os.path.isdir(path := expand_path(path)) and any(Path(path).rglob("*.parquet"))


def is_table_file(path: PathLike) -> bool:
    return get_extension(path) in (*TEXT_TABLE_EXTENSIONS, *JSON_LINES_EXTENSIONS, ".npz") or is_parquet(path)


def _reject_known_format(path: object, head: bytes) -> None:
    if _WEB_PAGE.match(head.removeprefix(b"\xef\xbb\xbf")):
        raise ValueError(f"{path} is a web page; the download probably failed, so fetch it again")
    for pattern, description in _DESCRIPTION_BY_PATTERN.items():
        if re.match(pattern, head):
            raise ValueError(f"{path} is {description}")


def reject_binary_file(path: PathLike) -> None:
    """Raise ValueError if `path` has a format that is often mistaken for a text table."""
    if not is_compressed(path):
        _reject_known_format(path, read_head(path))


def reject_markdown(name: object, lines: list[str]) -> None:
    """Raise ValueError if one of `lines`, which start a table or a list, is Markdown's markup."""
    if markup := next(filter(_MARKDOWN_LINE.fullmatch, lines), None):
        raise ValueError(f"{name} has the Markdown line {markup!r:.40}; delete each line of that kind")


def reject_foreign_format(path: object, head: bytes) -> None:
    """Raise ValueError if `head` starts a format that is often mistaken for a vector file."""
    if is_archive(head):
        return
    if _PICKLE.match(head):
        raise ValueError(
            f"{path} is a pickle, as gensim's save writes. minent does not open pickles, since they can run "
            "code. If you trust it, load it in gensim, export it with "
            "wv.save_word2vec_format('vectors.bin', binary=True), and read that with load_word2vec_format"
        )
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ValueError(f"{path} is UTF-16 text; pass encoding='utf-16' (--encoding)")
    _reject_known_format(path, head)
