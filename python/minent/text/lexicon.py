"""`Lexicon`: the words of a language without spaces, with their counts, and how they are learned."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minent import _core
from minent.formats.state import State, get_key_arrays
from minent.text.character_classes import FIRST_UNSPACED_CLASS, get_character_classes
from minent.utils.arrays import Indices
from minent.utils.keys import Keys
from minent.utils.resources import limit_memory_budget
from minent.utils.text_files import encode_text

DEFAULT_MEMORY = 1e9
# The core takes 44 bytes per unit, and text has at most two units in four bytes. The rest is for the words.
_MEMORY_PER_TEXT_BYTE = 30
_MAX_SAMPLE_BYTES = 2**31 - 1
_PASSAGE = re.compile(r"(?s).{1,1000}\S{0,5000}")  # it ends at a space or a line end, if one is near


@dataclass(frozen=True, eq=False)
class Lexicon:
    """`words` are sorted by descending count. `known_words` came from the user, and have precedence."""

    words: Keys
    counts: Indices
    known_words: Keys

    @classmethod
    def from_texts(cls, texts: Iterable[str], known_words: Keys, memory: float, thread_count: int) -> Lexicon:
        """Find words by their branching entropy, and then count them in the cheapest division of the text."""
        sample = _sample_texts(
            texts, min(limit_memory_budget(memory) / _MEMORY_PER_TEXT_BYTE, _MAX_SAMPLE_BYTES)
        )
        packed_words, counts = _core.discover_words(sample, get_character_classes(), thread_count)
        if not len(counts):
            raise ValueError(
                "the text has no Chinese, Japanese, Thai, Lao, Khmer or Burmese to segment; "
                "for text with spaces between its words, use tokenizer='words' (--tokenizer words)"
            )
        candidates, encoder = cls(Keys(packed_words), counts, known_words), _core.Encoder()
        encoder.add_text(candidates.separate_words(sample, thread_count), thread_count)
        packed_tokens, counts = encoder.take_table()
        tokens = Keys(packed_tokens)
        # Numbers, Latin words and punctuation need no entry.
        first_codes = [ord(str(token)[0]) for token in tokens.as_list]
        is_word = get_character_classes().take(first_codes, mode="clip") >= FIRST_UNSPACED_CLASS
        is_word |= known_words.find_indices(tokens) >= 0
        rows = np.flatnonzero(is_word)[np.argsort(-counts[is_word], kind="stable")]
        return cls(tokens.take(rows), counts[rows], known_words)

    @cached_property
    def count_by_word(self) -> dict[str, int]:
        return dict(zip(map(str, self.words.as_list), self.counts.tolist(), strict=True))

    @cached_property
    def _segmenter(self) -> _core.Segmenter:
        return _core.Segmenter(
            get_character_classes(), self.words.packed, self.counts, self.known_words.packed
        )

    def separate_words(self, text: bytes, thread_count: int) -> bytes:
        """Return the UTF-8 `text` with a space between adjacent words."""
        return self._segmenter.separate_words(text, thread_count)

    def get_state(self) -> State:
        arrays = get_key_arrays("lexicon.words", self.words) | {"lexicon.counts": self.counts}
        return State("WordSegmenter", arrays | get_key_arrays("lexicon.known_words", self.known_words), {})

    @classmethod
    def from_state(cls, state: State) -> Lexicon:
        words, known_words = (state.get_keys(f"lexicon.{name}") for name in ("words", "known_words"))
        counts = state.get_array("lexicon.counts", np.int64, len(words))
        has_words = all(np.diff(keys.packed[1]).all() for keys in (words, known_words))
        state.check_invariant(has_words and (counts > 0).all(), "its lexicon has an empty word or count")
        return cls(words, counts, known_words)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.words, self.counts, self.known_words)


def _sample_texts(texts: Iterable[str], max_bytes: float) -> bytes:
    """Return all passages of the texts, or else every 2nd, 4th, 8th... one, so that they fit `max_bytes`."""
    passages: Iterator[str] = (match[0] for text in texts for match in _PASSAGE.finditer(text))
    sample: list[bytes] = []
    stride, byte_count = 1, 0
    for index, passage in enumerate(passages):
        if index % stride == 0:
            sample.append(encode_text(passage) + b"\n")
            byte_count += len(sample[-1])
            if byte_count > max_bytes:
                sample, stride = sample[::2], 2 * stride
                byte_count = sum(map(len, sample))
    return b"".join(sample)
