"""The class of each Unicode character, by which the core finds words."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
lazy import regex

_CLUSTER_SCRIPTS = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# Letters that cannot start a syllable: vowels of Thai and Lao, and the Japanese mark of a long vowel.
_TRAILING_LETTERS = "\u0e30\u0e32\u0e33\u0e45\u0eb0\u0eb2\u0eb3\u30fc\uff70\uff9e\uff9f"
# In the order of CharacterClass in cpp/text/characters.hpp, after kSymbol. A later class has precedence.
_PATTERN_BY_CLASS = {
    "format": r"[\p{Cf}--\u200b]",  # a zero-width space separates words
    "mark": rf"[\p{{M}}\p{{Emoji_Modifier}}\u200c\u200d{_TRAILING_LETTERS}]",
    "letter": rf"[[\p{{L}}\p{{N}}_]--[{_TRAILING_LETTERS}]]",
    "digit": r"\p{Nd}",
    "katakana": r"[\p{Katakana}&&\p{L}]",
    "syllable": r"[[\p{Han}\p{Hiragana}]&&[\p{L}\p{Nl}]]",
    "cluster base": rf"[{_CLUSTER_SCRIPTS}&&[\p{{L}}--[{_TRAILING_LETTERS}]]]",
    "cluster prefix": "[\u0e40-\u0e44\u0ec0-\u0ec4]",
}
FIRST_UNSPACED_CLASS = 1 + list(_PATTERN_BY_CLASS).index("syllable")
# The other planes are unassigned or for private use.
_ASSIGNED_RANGES = ((0, 0x40000), (0xE0000, 0xE1000))


@cache
def get_character_classes() -> NDArray[np.uint8]:
    """Return the class of each code point. The table is built on first use."""
    classes = np.zeros(_ASSIGNED_RANGES[-1][1], np.uint8)
    for first, end in _ASSIGNED_RANGES:
        characters = np.arange(first, end, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
        for number, pattern in enumerate(_PATTERN_BY_CLASS.values(), 1):
            for match in regex.finditer(f"{pattern}+", characters, regex.VERSION1):
                classes[first + match.start() : first + match.end()] = number
    return classes
