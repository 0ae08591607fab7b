"""The settings of a phrase model, and the scores that they give to a table of counts."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from minent import _core
from minent.phrases.counts import PhraseCounts
from minent.utils.keys import Keys
from minent.utils.validation import check_integer, check_real

Scoring = Literal["default", "npmi", "word2phrase"] | Callable[..., float]


class PhraseSettings(NamedTuple):
    """The arguments of `Phrases` that affect its result."""

    min_count: int
    threshold: float
    delimiter: str
    scoring: Scoring
    connector_words: frozenset[str]

    def validate_values(self) -> PhraseSettings:
        """Return the settings as plain Python values, or raise an error that names the invalid one."""
        if not (callable(self.scoring) or self.scoring in ("default", "npmi", "word2phrase")):
            raise ValueError(
                f"scoring={self.scoring!r} must be 'default', 'npmi', 'word2phrase' or a function"
            )
        if not isinstance(self.delimiter, str):
            raise TypeError(f"delimiter={self.delimiter!r} must be a string")
        min_count = check_integer("min_count", self.min_count, 1)
        if self.scoring == "npmi":
            threshold = check_real("with scoring='npmi', threshold", self.threshold, -1, 1)
        else:
            threshold = check_real("threshold", self.threshold, -1e300 if callable(self.scoring) else 0)
        connector_words = frozenset(map(str, Keys.from_iterable(self.connector_words).as_list))
        return PhraseSettings(min_count, threshold, self.delimiter, self.scoring, connector_words)

    @property
    def min_phrase_count(self) -> int:
        """The lowest count that can be part of a phrase. A scoring function may accept any count."""
        return 1 if callable(self.scoring) else self.min_count


class PhraseScorer:
    """Applies fixed settings to a fixed table of counts. `joiner` finds and joins the phrases of a text."""

    def __init__(self, counts: PhraseCounts, settings: PhraseSettings) -> None:
        self.counts = counts
        self.settings = settings = settings.validate_values()
        scoring = settings.scoring
        totals = {
            "len_vocab": counts.distinct_count,
            "min_count": settings.min_count,
            "corpus_word_count": counts.token_count,
        }

        def score_pair(first_count: int, last_count: int, pair_count: int) -> float:
            assert callable(scoring)
            return scoring(worda_count=first_count, wordb_count=last_count, bigram_count=pair_count, **totals)

        self.joiner = _core.PhraseJoiner(
            counts.prune_keys(settings.min_phrase_count).arrays,
            Keys.from_iterable(settings.connector_words).packed,
            settings.delimiter,
            score_pair if callable(scoring) else scoring,
            settings.min_count,
            counts.distinct_count,
            counts.token_count,
            settings.threshold,
        )

    def export_phrases(self) -> dict[str, float]:
        """Return each phrase that scores above the threshold, with its score."""
        candidates = self.counts.prune_keys(self.settings.min_phrase_count)
        scores = self.joiner.score_phrases(candidates.arrays)
        indices = np.flatnonzero(scores > self.settings.threshold)
        phrases = map(str, Keys(candidates.keys).get_keys(indices))
        return dict(zip(phrases, scores[indices].tolist(), strict=True))
