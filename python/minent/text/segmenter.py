"""`WordSegmenter`: words from text without spaces, and without a dictionary."""

import os
from collections.abc import Iterable
from typing import Any, Self

from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State
from minent.text.lexicon import DEFAULT_MEMORY, Lexicon
from minent.text.sources import TextReader, iterate_document_chunks, join_documents
from minent.utils.files import PathLike
from minent.utils.keys import Keys, check_key_iterable
from minent.utils.text_files import decode_text, encode_text, reject_text_as_path
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_real

MAX_KNOWN_WORD_LENGTH = 100  # segmenting tries this many characters at each position


class WordSegmenter:
    """Learns the words of raw Chinese, Japanese or Thai text, and splits text into them.

    Latin words, numbers and punctuation marks are tokens of their own. A fitted segmenter is accepted as
    `tokenizer=`, and a model that is trained with it keeps its lexicon.

    Args:
        known_words: Words to keep whole, such as names. They may mix scripts.
        memory: The bytes that `fit` may use. From a text of more than 1/30 of that size, it learns from
            evenly spaced passages.
        workers: The thread count. The default is every usable core. The result does not depend on it.

    Examples:
        >>> segmenter = WordSegmenter(known_words=["酒店"]).fit(["酒店很好", "天气很好"])
        >>> segmenter.segment_text("Hilton酒店2024")
        ['Hilton', '酒店', '2024']
    """

    def __init__(
        self, known_words: Iterable[str] = (), *, memory: float = DEFAULT_MEMORY, workers: int | None = None
    ) -> None:
        self.known_words = _validate_known_words(known_words)
        self.memory = check_real("memory", memory, 1e6)
        self.workers = workers
        resolve_thread_count(workers)
        self._lexicon: Lexicon | None = None

    def __repr__(self) -> str:
        return f"<WordSegmenter: {len(self._lexicon.words) if self._lexicon else 0:,} words>"

    def __call__(self, text: str) -> list[str]:
        return self.segment_text(text)

    def fit(self, texts: Iterable[str] | PathLike) -> Self:
        """Learn a new lexicon, and return the segmenter.

        Args:
            texts: Strings, which are read once; or the path of a UTF-8 file, a directory or a glob pattern.

        Raises:
            ValueError: If the texts have no script that is written without spaces.
        """
        if isinstance(texts, str | os.PathLike):
            reject_text_as_path(texts)
            chunks = TextReader().iterate_chunks(texts, whole_lines=True)
        else:
            chunks = iterate_document_chunks(texts)
        self._lexicon = Lexicon.from_texts(
            map(join_documents, chunks),
            Keys.from_iterable(_validate_known_words(self.known_words)),
            check_real("memory", self.memory, 1e6),
            resolve_thread_count(self.workers),
        )
        return self

    def segment_text(self, text: str) -> list[str]:
        """Return the words of `text`. Whitespace separates words, and every other character is in one.

        Args:
            text: One string.

        Raises:
            RuntimeError: If the segmenter has not been fitted.
        """
        if not isinstance(text, str):
            raise TypeError(f"text={text!r:.60} must be one string")
        thread_count = resolve_thread_count(self.workers) if len(text) > 50_000 else 1
        return decode_text(self.get_lexicon().separate_words(encode_text(text), thread_count)).split()

    @property
    def word_counts_(self) -> dict[str, int]:
        """The count of each learned word in the fitted text, most frequent first."""
        if self._lexicon is None:
            raise AttributeError("the segmenter has no word_counts_ yet; call fit first")
        return self._lexicon.count_by_word

    def get_lexicon(self) -> Lexicon:
        """Return what `fit` learned. It is immutable."""
        if self._lexicon is None:
            raise RuntimeError(
                "the segmenter is not trained yet; call fit first, or give tokenizer='segmenter' to learn one"
            )
        return self._lexicon

    def save(self, fname: PathLike) -> None:
        """Write the lexicon atomically, in minent's own format.

        Args:
            fname: The path of the file.

        Raises:
            RuntimeError: If the segmenter has not been fitted.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        self.get_lexicon()
        save_archive(fname, self.get_state())

    @classmethod
    def load(cls, fname: PathLike) -> Self:
        """Return the segmenter in a file from `save`.

        Args:
            fname: The path of the file.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        return cls.from_state(load_archive(fname, ("WordSegmenter",), None))

    def get_state(self) -> State:
        """Return the state that `save`, pickle and `deepcopy` store."""
        arrays = self._lexicon.get_state().arrays if self._lexicon else {}
        known_words = _validate_known_words(self.known_words)
        fields = {"known_words": known_words, "memory": self.memory, "workers": self.workers}
        return State("WordSegmenter", arrays, fields)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Validate a state from `get_state`, and rebuild the segmenter."""
        fields = state.fields
        segmenter = cls(fields["known_words"], memory=fields["memory"], workers=fields["workers"])
        segmenter._lexicon = Lexicon.from_state(state) if state.arrays else None
        return segmenter

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.get_state(),)


def _validate_known_words(words: Iterable[str]) -> list[str]:
    distinct_words = list(dict.fromkeys(check_key_iterable(words)))
    for word in distinct_words:
        if not isinstance(word, str) or word.split() != [word] or len(word) > MAX_KNOWN_WORD_LENGTH:
            raise ValueError(
                f"known_words has {word!r:.60}; each must be a string of 1 to {MAX_KNOWN_WORD_LENGTH} "
                "characters, without whitespace"
            )
    return distinct_words
