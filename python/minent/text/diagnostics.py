"""Detects text that was not split into words, which would otherwise give plausible but useless vectors."""

import re
from collections.abc import Iterable

from minent.utils.keys import Keys

SAMPLE_CHARACTERS = 20_000
SEGMENTER_REMEDY = "give tokenizer='segmenter' (--tokenizer segmenter), or a function such as jieba.lcut"

_SYLLABLE = re.compile("[\u3040-\u309f\u3400-\u9fff]")  # hiragana and Han
_CLUSTER_CHARACTER = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Myanmar and Khmer
_WORD_WITH_PUNCTUATION = re.compile(r"[^\W\d]{2}[\"')]?[,.;:!?\u060c\u0964][\"')]?(?!\S)")
_MIN_SYLLABLE_COUNT, _MAX_WORD_SYLLABLES = 20, 4
_MIN_PUNCTUATED_COUNT, _MIN_PUNCTUATED_FRACTION = 5, 0.02


def _count_syllables(text: str) -> float:
    return len(_SYLLABLE.findall(text)) + len(_CLUSTER_CHARACTER.findall(text)) / 3


def is_unsegmented(sample: str) -> bool:
    """Return whether `sample` is largely in a script without spaces, in runs that are longer than words."""
    if sample.isascii():
        return False
    counts = list(filter(None, map(_count_syllables, tokens := sample.split())))
    syllable_count = sum(counts)
    return syllable_count > max(_MIN_SYLLABLE_COUNT, _MAX_WORD_SYLLABLES * len(counts), len(tokens))


def is_prose(sample: str) -> bool:
    """Return whether many words of `sample` have punctuation attached."""
    count = len(_WORD_WITH_PUNCTUATION.findall(sample))
    return count >= max(_MIN_PUNCTUATED_COUNT, _MIN_PUNCTUATED_FRACTION * len(sample.split()))


def reject_unsplit_texts(tokens: Iterable[object], vocabulary: Keys | None) -> None:
    """Raise if one of `tokens` is a whole text. With a vocabulary, that is an unknown key of known words."""
    for token in tokens:
        if not isinstance(token, str) or len(words := token.split()) < 2:
            continue
        if vocabulary is None or (vocabulary.find(token) < 0 and max(map(vocabulary.find, words)) >= 0):
            raise ValueError(
                f"{token!r:.60} is a whole text where one token was expected; split it into tokens, "
                "or give Corpus.from_sentences(texts, tokenizer='words')"
            )
