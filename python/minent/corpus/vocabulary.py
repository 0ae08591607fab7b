"""Selects the tokens that get a vector."""

from collections.abc import Callable

import numpy as np

from minent.utils.arrays import Indices
from minent.utils.keys import Key, Keys
from minent.utils.validation import check_available_memory

MAX_VECTOR_SIZE = 65_536
# Takes a token, its count and min_count. Returns gensim's RULE_DISCARD, RULE_KEEP, or anything else to leave
# the choice to min_count.
TrimRule = Callable[[Key, int, int], int | None]
_RULE_DISCARD, _RULE_KEEP = 1, 2


def select_vocabulary(
    keys: Keys, counts: Indices, min_count: int, max_size: int | None, trim_rule: TrimRule | None
) -> Indices:
    """Return the kept tokens' indices. As in gensim, `max_size` raises `min_count`, so no tie is split."""
    if max_size is not None and max_size < len(counts):
        min_count = max(min_count, int(np.partition(counts, -max_size - 1)[-max_size - 1]) + 1)
    is_kept = counts >= min_count
    if trim_rule is not None:
        rules = np.array(
            [
                trim_rule(key, count, min_count)
                for key, count in zip(keys.as_list, counts.tolist(), strict=True)
            ]
        )
        is_kept = (is_kept | (rules == _RULE_KEEP)) & (rules != _RULE_DISCARD)
    return np.flatnonzero(is_kept)


def describe_empty_vocabulary(keys: Keys, counts: Indices, min_count: int, max_size: int | None) -> str:
    """Return the error message for arguments with which `select_vocabulary` keeps no token."""
    if not len(counts):
        return "the corpus is empty: it has no tokens"
    top_index = int(counts.argmax())
    if counts[top_index] >= min_count:
        return (
            "trim_rule keeps no token"
            if max_size is None
            else (f"more than {max_size} tokens tie as the most frequent; raise max_final_vocab")
        )
    return (
        f"no token occurs min_count={min_count} times: the most frequent, "
        f"{keys.get_keys([top_index])[0]!r:.40}, has a count of {counts[top_index]}; "
        "lower min_count, or split text that has no spaces with Corpus.from_file(path, tokenizer=...)"
    )


def sort_by_descending_count(indices: Indices, counts: Indices) -> Indices:
    return indices[np.argsort(-counts[indices], kind="stable")]


def check_weights_fit(word_count: int, floats_per_word: int) -> None:
    check_available_memory(
        4 * word_count * floats_per_word,
        f"the weights of {word_count:,} words",
        "lower vector_size, or raise min_count",
    )
