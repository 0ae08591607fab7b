"""Reads raw text from files, tables and containers, in chunks of bounded size."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from minent.formats.cells import JSON_LINES_EXTENSIONS, TEXT_TABLE_EXTENSIONS
from minent.formats.sniffing import is_parquet
from minent.utils.containers import as_python_values, as_sentences, is_frame
from minent.utils.files import expand_path, get_extension
from minent.utils.text_files import Source, get_source_extension, list_sources, read_lines, read_text_blocks
from minent.utils.validation import check_flag
lazy from minent.formats.table_read import CsvOptions
lazy from minent.formats.text_column import iterate_text_cells

# A string has one document on each line, and may end between the tokens of a line. A list has whole
# documents, each of which is a string or a list of tokens.
type Chunk = str | list[Any]

_CHUNK_SIZE = 1 << 19  # characters or tokens


@dataclass(frozen=True)
class TextReader:
    """`Corpus.from_file` documents the fields."""

    encoding: str = "utf-8"
    unicode_errors: str = "strict"
    text_column: str | int | Literal[False] | None = None
    document_per_file: bool = False
    header: bool | None = None
    skip_missing: bool = False

    def __post_init__(self) -> None:
        if check_flag("document_per_file", self.document_per_file) and self._has_column:
            raise ValueError("give text_column (--text-column) or document_per_file, not both")

    @property
    def _has_column(self) -> bool:
        return self.text_column is not None and self.text_column is not False

    def is_line_delimited(self, source: Source) -> bool:
        """Return whether each line of `source` is a document."""
        return not self.document_per_file and not self._is_table(source)

    def iterate_chunks(self, paths: Any, whole_lines: bool) -> Iterator[Chunk]:
        """Yield the documents of a frame or of files. With `whole_lines`, every chunk is a list."""
        sources = [paths] if is_frame(paths) else _list_text_sources(paths)
        if self.document_per_file:
            yield from _group_documents(map(self._read_file, sources))
            return
        for source in sources:
            if self._is_table(source):
                options = CsvOptions(
                    self.encoding, has_header=self.header, unicode_errors=self.unicode_errors
                )
                selector = self.text_column if self._has_column else None
                yield from _group_documents(iterate_text_cells(source, selector, options, self.skip_missing))
            elif whole_lines:
                yield from _group_documents(read_lines(source, self.encoding, self.unicode_errors))
            else:
                yield from self._iterate_blocks(source)

    def _is_table(self, source: Any) -> bool:
        if self._has_column or is_frame(source):
            return True
        if self.text_column is False:
            return False
        has_table_extension = get_source_extension(source) in (*TEXT_TABLE_EXTENSIONS, *JSON_LINES_EXTENSIONS)
        return has_table_extension or (isinstance(source, str | os.PathLike) and is_parquet(source))

    def _read_file(self, source: Source) -> str:
        return "".join(read_text_blocks(source, self.encoding, "\n", self.unicode_errors))

    def _iterate_blocks(self, source: Source) -> Iterator[str]:
        last_character = "\n"
        for block in filter(None, read_text_blocks(source, self.encoding, " \n\t\r", self.unicode_errors)):
            yield block
            last_character = block[-1]
        if last_character != "\n":
            yield "\n"


def _list_text_sources(paths: Any) -> list[Source]:
    """Like `list_sources`, but a directory of Parquet parts stays one table, without its `_SUCCESS` file."""
    if not isinstance(paths, str | os.PathLike) and not hasattr(paths, "read"):
        return [source for path in paths for source in _list_text_sources(path)]
    sources = list_sources(paths)
    if isinstance(paths, str | os.PathLike) and os.path.isdir(expand_path(paths)):
        parts = (name for name in map(os.path.basename, map(str, sources)) if not name.startswith("_"))
        if set(map(get_extension, parts)) == {".parquet"}:
            return [paths]
    return sources


def _group_documents(documents: Iterable[Any]) -> Iterator[list[Any]]:
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += len(document) + 8  # so that empty documents count too
        if size >= _CHUNK_SIZE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def iterate_document_chunks(texts: Any) -> Iterator[list[Any]]:
    """Yield the strings and token lists of a container, which may be an array with one column."""
    if isinstance(texts, str):
        raise TypeError(f"expected a list of texts, not the single string {texts!r:.40}")
    if not is_frame(texts) and getattr(texts, "shape", ())[1:] == (1,) and texts.dtype.kind in "OUT":
        texts = texts[:, 0]

    def validate_document(index: int, document: Any) -> Any:
        if isinstance(document, str):
            return document
        if isinstance(document, bytes | dict) or not isinstance(document, Iterable):
            raise TypeError(
                f"text {index} is {document!r:.40}, not a string or a list of tokens; "
                "replace a missing text with '', as in texts.fillna('')"
            )
        return list(as_python_values(document))

    return _group_documents(validate_document(*pair) for pair in enumerate(as_sentences(texts)))


def join_documents(chunk: Chunk) -> str:
    """Return `chunk` as a string with one document on each line."""
    if isinstance(chunk, str):
        return chunk
    if token_lists := [document for document in chunk if not isinstance(document, str)]:
        raise TypeError(f"a segmenter learns from strings, not from lists such as {token_lists[0]!r:.40}")
    return "\n".join([document.replace("\n", " ").replace("\r", " ") for document in chunk]) + "\n"
