"""Text files that accompany vectors: vocabularies and analogy questions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from minent.utils.files import PathLike
from minent.utils.text_files import read_lines

Question = tuple[str, str, str, str]

_WORD_AND_COUNT = re.compile(r"[ \t]*(.+?)[ \t]+([0-9]{1,15})[ \t]*")


def _read_numbered_lines(path: PathLike, encoding: str, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Yield (line number, line), skipping lines that are empty or contain only delimiters."""
    return (
        (line_number, line)
        for line_number, line in enumerate(read_lines(path, encoding, errors), 1)
        if line.strip(" \t,;")
    )


def read_counts(path: PathLike, encoding: str, errors: str = "strict") -> Counter[str]:
    """Return each word's count in a word2vec.c vocabulary file. The counts of a repeated word add up."""
    counts: Counter[str] = Counter()
    for line_number, line in _read_numbered_lines(path, encoding, errors):
        if not (match := _WORD_AND_COUNT.fullmatch(line)):
            raise ValueError(
                f"{path}, line {line_number}: {line!r:.60} should be a word, a space and an integer"
            )
        counts[match[1]] += int(match[2])
    return counts


def read_known_words(path: PathLike) -> list[str]:
    """Return the first word of each line, so that a lexicon or jieba's dictionary can be read too."""
    return [word for _, line in _read_numbered_lines(path, "utf-8") for word in line.split()[:1]]


def write_key_numbers(stream: IO[bytes], words: Iterable[object], numbers: Iterable[int]) -> None:
    stream.writelines(f"{word} {number}\n".encode() for word, number in zip(words, numbers, strict=True))


def read_questions(path: PathLike, encoding: str = "utf-8") -> list[tuple[str, list[Question]]]:
    """Return the sections of analogies: a line ": name", then lines "a b c d" (a is to b as c is to d)."""
    sections: list[tuple[str, list[Question]]] = []
    for line_number, line in _read_numbered_lines(path, encoding):
        words = line.split()
        if (words and words[0].startswith(":") and len(words) != 4) or line.startswith(": "):
            sections.append((line.strip().removeprefix(":").strip(), []))
        elif len(words) == 4 and not words[0].startswith("#"):
            if not sections:
                sections.append(("questions", []))
            sections[-1][1].append((words[0], words[1], words[2], words[3]))
        elif words and not words[0].startswith("#"):
            raise ValueError(
                f"{path}, line {line_number}: {line!r:.60} should be four words with spaces between them, "
                "or ': section', or a comment that starts with #"
            )
    if not any(questions for _, questions in sections):
        raise ValueError(f"{path} has no questions")
    return sections
