"""gensim's readers of text files."""

import itertools
from collections.abc import Iterator

from minent.utils.text_files import Source, list_sources, read_lines
from minent.utils.validation import check_integer


class LineSentence:
    """The lines of a text file, each as a list of its whitespace-separated tokens.

    A model reads such a file natively, without making the lists.

    Args:
        source: A path (.gz, .bz2, .xz, .zst and .zip are decompressed), a directory or an open file.
        max_sentence_length: If given, longer lines are split into several sentences.
        limit: If given, only this many lines of each file are read.
        encoding: The file's encoding.

    Examples:
        >>> import io
        >>> list(LineSentence(io.StringIO("green tea\\nblack coffee")))
        [['green', 'tea'], ['black', 'coffee']]
    """

    def __init__(
        self,
        source: Source,
        max_sentence_length: int | None = None,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        if max_sentence_length is not None:
            check_integer("max_sentence_length", max_sentence_length, 1)
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit
        self.encoding = encoding

    def rewind_sources(self) -> list[Source]:
        """Seek an open `source` to its start, and return the files to read."""
        if hasattr(self.source, "seek") and self.source.seekable():  # type: ignore[union-attr]
            self.source.seek(0)
        return list_sources(self.source)

    def __iter__(self) -> Iterator[list[str]]:
        for source in self.rewind_sources():
            for line in itertools.islice(read_lines(source, self.encoding), self.limit):
                if tokens := line.split():
                    step = self.max_sentence_length or len(tokens)
                    yield from (tokens[start : start + step] for start in range(0, len(tokens), step))


class PathLineSentences(LineSentence):
    """`LineSentence` over the files of a directory, sorted by name. It takes the same arguments.

    Examples:
        >>> from pathlib import Path
        >>> Path("texts").mkdir()
        >>> _ = Path("texts/a.txt").write_text("green tea")
        >>> list(PathLineSentences("texts"))
        [['green', 'tea']]
    """
