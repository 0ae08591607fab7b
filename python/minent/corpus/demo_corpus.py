"""Real text that every installation has: the docstrings and comments of Python and its packages."""

import io
import os
import re
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from minent.corpus.corpus import Corpus

_PACKAGES = ("numpy", "scipy", "sklearn", "matplotlib")
_SKIPPED_DIRECTORIES = {"site-packages", "dist-packages", "test", "tests", "encodings", "__pycache__"}
_DOCSTRING_OR_COMMENT = re.compile(rb'"""([^"]*(?:"(?!"")[^"]*)*)"""|# ([^\n]*(?:\n *# [^\n]*)*)')
_CODE_OR_MARKUP = re.compile(rb">>>.*|\.\.\. .*|https?:\S*|:\w+:|\\\w+")
_TO_LOWER_LETTERS = bytes(
    ord(chr(byte).lower()) if chr(byte).isalpha() and byte < 128 else 32 for byte in range(256)
)


def _iterate_source_files() -> Iterator[Path]:
    specs = filter(None, map(find_spec, _PACKAGES))
    for root in (sysconfig.get_path("stdlib"), *(os.path.dirname(spec.origin or "") for spec in specs)):
        for directory, subdirectories, file_names in os.walk(root):
            subdirectories[:] = sorted(set(subdirectories) - _SKIPPED_DIRECTORIES)
            yield from (Path(directory, name) for name in sorted(file_names) if name.endswith(".py"))


def read_demo_corpus() -> Corpus:
    """Return about two million words of English that every installation has, for examples.

    The text is the docstrings and comments of Python's standard library, NumPy, SciPy, scikit-learn and, if
    it is installed, matplotlib. Each distinct paragraph is a sentence of lowercase words.

    Examples:
        >>> "matrix" in read_demo_corpus().keys
        True
    """
    paragraphs = (
        b" ".join(word for word in paragraph.translate(_TO_LOWER_LETTERS).split() if len(word) > 1)
        for path in _iterate_source_files()
        for docstring, comment in _DOCSTRING_OR_COMMENT.findall(path.read_bytes())
        for paragraph in _CODE_OR_MARKUP.sub(b"", docstring or comment).split(b"\n\n")
    )
    return Corpus.from_file(io.BytesIO(b"\n".join(dict.fromkeys(paragraphs))))
