"""Reads text files in blocks, as strings."""

import codecs
import errno
import glob
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from minent.utils.files import PathLike, expand_path, get_content_extension, get_extension, open_input

Source = PathLike | IO[bytes] | IO[str]

_BLOCK_BYTES = 1 << 21  # larger strings would miss the cache, and each would be allocated on new pages
_MAX_SPOOLED_BYTES = 1 << 26  # in memory
_EXAMPLE_ENCODINGS = ("utf-8", "cp1252", "gb18030", "utf-16")
_SELECTION_REMEDY = "if it is not text, select the files with a pattern such as 'docs/**/*.txt'"


def encode_text(text: str) -> bytes:
    """Return the core's form of a string: UTF-8, which may have lone surrogates."""
    return text.encode(errors="surrogatepass")


def decode_text(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def is_pattern(path: PathLike) -> bool:
    """Return whether `path` is a glob pattern, and not the name of a file."""
    return bool(re.search(r"[*?[]", os.fspath(path))) and not os.path.lexists(expand_path(path))


def reject_text_as_path(path: PathLike) -> None:
    """Raise if a string that was given in place of a path or of sentences is probably a text."""
    is_text = (
        isinstance(path, str) and (" " in path or not path.isascii()) and not Path(path).suffix[1:].isalnum()
    )
    if is_text and "*" not in str(path) and not os.path.exists(expand_path(path)):
        raise FileNotFoundError(
            f"there is no file {path!r:.60}; put a text in a list: [text.split()], or with a tokenizer [text]"
        )


def list_sources(paths: Source | Iterable[Source]) -> list[Source]:
    """Return a flat list of sources. A directory or a pattern expands to non-hidden files, by name."""
    if not isinstance(paths, str | os.PathLike):
        if hasattr(paths, "read"):
            return [paths]  # type: ignore[list-item]
        return [source for path in paths for source in list_sources(path)]
    paths = expand_path(paths)
    if is_pattern(paths):
        if not (matches := sorted(map(Path, glob.glob(os.fspath(paths), recursive=True)))):
            raise FileNotFoundError(errno.ENOENT, "No file matches this pattern", os.fspath(paths))
        return list(dict.fromkeys(list_sources(matches)))  # "**" matches a directory and its files
    if paths == "-" or not os.path.isdir(paths):
        if paths != "-":
            os.stat(paths)  # a missing file fails before the others are read
        return [paths]
    return list_sources(sorted(path for path in Path(paths).iterdir() if not path.name.startswith(".")))


def get_source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the stream"))


def get_source_extension(source: Source) -> str:
    is_path = isinstance(source, str | os.PathLike)
    return (get_content_extension if is_path else get_extension)(get_source_name(source))


def _describe_decoding_error(encoding: str) -> str:
    examples = [repr(name) for name in _EXAMPLE_ENCODINGS if name != codecs.lookup(encoding).name]
    return (
        f"is not {encoding}; give its encoding= (--encoding), such as {', '.join(examples)}, or for a few "
        "damaged characters, unicode_errors='replace' (--unicode-errors); a model takes both through "
        f"Corpus.from_file; {_SELECTION_REMEDY}"
    )


def _decode_blocks(source: Source, encoding: str, errors: str, block_bytes: int) -> Iterator[str]:
    codecs.lookup_error(errors)
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    end_offset = start_offset = getattr(source, "position", 0)  # nonzero for a shard of a file
    line_number = 1

    def format_location(offset: int, preceding_text: str) -> str:
        line = "" if start_offset else f", line {line_number + preceding_text.count('\n')}"
        return f"{get_source_name(source)}{line}, at byte {offset:,},"

    with open_input(source) if isinstance(source, str | os.PathLike) else nullcontext(source) as stream:
        while True:
            data = stream.read(block_bytes)
            end_offset += len(data)
            try:
                text = data if isinstance(data, str) else decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                preceding_text = error.object[: error.start].decode(encoding, "replace")
                location = format_location(end_offset - len(error.object) + error.start, preceding_text)
                raise ValueError(f"{location} {_describe_decoding_error(encoding)}") from error
            if "\0" in text:
                nul_index = data.index("\0") if isinstance(data, str) else data.find(0)
                location = format_location(end_offset - len(data) + nul_index, text[: text.index("\0")])
                raise ValueError(
                    f"{location} has a NUL, so it is not plain {encoding} text; {_SELECTION_REMEDY}; extract "
                    "a tar archive; for UTF-16, give encoding='utf-16-le' (--encoding); remove stray NULs "
                    "with tr -d '\\0'"
                )
            line_number += text.count("\n")
            yield text.replace("\ufeff", "")  # concatenated files contain byte-order marks
            if not data:
                return


def read_text_blocks(
    source: Source,
    encoding: str,
    separators: str,
    errors: str = "strict",
    max_length: float = math.inf,
    block_bytes: int | None = None,
) -> Iterator[str]:
    """Yield the decoded text in blocks. Each block but the last ends with a character of `separators`.

    `max_length` limits the text without a separator, to within one block.
    """
    pending_parts: list[str] = []
    for text in _decode_blocks(source, encoding, errors, block_bytes or _BLOCK_BYTES):
        if sum(map(len, pending_parts)) > max_length:
            raise ValueError(
                f"{get_source_name(source)} has a line of more than {max_length:,} characters, "
                "which is the limit for a table or a basket"
            )
        split_index = max(map(text.rfind, separators)) + 1
        if split_index:
            yield "".join([*pending_parts, text[:split_index]])
            pending_parts.clear()
        pending_parts.append(text[split_index:])
    yield "".join(pending_parts)


def read_lines(source: Source, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Yield each line without its terminator, which is LF, CRLF or CR."""
    follows_carriage_return = False
    for block in read_text_blocks(source, encoding, "\r\n", errors):
        text = block.removeprefix("\n") if follows_carriage_return else block
        follows_carriage_return = block.endswith("\r")
        if text:
            yield from text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


@contextmanager
def spool_texts(texts: Iterable[str]) -> Iterator[Callable[[], Iterator[str]]]:
    """Store texts that may come from a stream, and yield a function that iterates over them again."""
    with tempfile.SpooledTemporaryFile(_MAX_SPOOLED_BYTES) as file:
        sizes = [file.write(encode_text(text)) for text in texts]

        def iterate_texts() -> Iterator[str]:
            file.seek(0)
            yield from (decode_text(file.read(size)) for size in sizes)

        yield iterate_texts
