"""The errors of a failed lookup."""

import difflib
import unicodedata

import numpy as np

from minent.utils.keys import Keys, is_key

_MAX_SEARCHED_KEYS = 50_000


class MissingKeyError(KeyError):
    """Searches for similar keys only when it is displayed, because programs catch it in loops."""

    def __init__(self, key: object, keys: Keys) -> None:
        super().__init__(key)
        self._keys = keys

    def __reduce__(self) -> tuple[type[KeyError], tuple[str]]:
        return KeyError, (str(self),)

    def __str__(self) -> str:
        key = self.args[0]
        for form in ("NFC", "NFD", "NFKC") if isinstance(key, str) else ():
            if self._keys.find(unicodedata.normalize(form, key)) >= 0:
                return (
                    f"Key {key!r} not present, but it is with another Unicode normalization; "
                    f"use unicodedata.normalize({form!r}, key)"
                )
        suggestions = list(dict.fromkeys(self._find_similar_keys()))[:3]
        hint = f"; did you mean {' or '.join(map(repr, suggestions))}?" if suggestions else ""
        return f"Key {key!r} not present{hint}"

    def _find_similar_keys(self) -> list[str]:
        key, keys = self.args[0], self._keys
        if not isinstance(key, str):
            return [str(key)] if is_key(key) and keys.find(str(key)) >= 0 else []
        case_variants = [
            variant for variant in (key.lower(), key.title(), key.upper()) if keys.find(variant) >= 0
        ]
        candidates = keys.get_keys(np.arange(min(len(keys), _MAX_SEARCHED_KEYS)))
        strings = [candidate for candidate in candidates if isinstance(candidate, str)]
        return case_variants + difflib.get_close_matches(key[:100], strings, cutoff=0.7)


class AmbiguousKeyError(KeyError):
    """An integer that could be a row index, or a key that is stored as its digits."""

    def __str__(self) -> str:
        number = self.args[0]
        return (
            f"{number} is ambiguous, because the keys are strings and most of them spell integers; "
            f'use wv["{number}"] for the key, or wv.vectors[{number}] for the row'
        )
