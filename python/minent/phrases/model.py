"""`Phrases`: detects collocations, and joins them into single tokens."""

import itertools
import operator
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, ClassVar, overload

from minent.corpus.corpus import Corpus, Data, as_corpus
from minent.corpus.line_sentence import LineSentence
from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State, merge_states
from minent.phrases.counts import PhraseCounts
from minent.phrases.scoring import PhraseScorer, PhraseSettings, Scoring
from minent.text.diagnostics import reject_unsplit_texts
from minent.text.tokenizer import Tokenizer, get_tokenizer_state, restore_tokenizer, tokenize_sentence
from minent.utils.containers import as_python_values, is_arrow
from minent.utils.files import PathLike
from minent.utils.keys import Keys
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import UnsupportedAttributesMixin

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)

_get_setting_values = operator.attrgetter(*PhraseSettings._fields)


class Phrases(UnsupportedAttributesMixin):
    """Learns which pairs of words are phrases. `phrases[sentence]` joins them, as in gensim.

    A second `Phrases` on the first one's output finds longer phrases.

    Args:
        sentences: A `Corpus`, a path or an iterable of token lists.
        min_count: Words and pairs that occur less often are in no phrase.
        threshold: A pair must score above this. Higher gives fewer phrases.
        max_vocab_size: Has no effect: counting is exact.
        delimiter: Separates the words of a phrase. "" joins characters into words.
        progress_per: Has no effect.
        scoring: "default" or "npmi" as in gensim, "word2phrase" as in that program, or a function with
            gensim's arguments `worda_count`, `wordb_count`, `bigram_count`, `len_vocab`, `min_count` and
            `corpus_word_count`.
        connector_words: Words that may occur inside a phrase, but not at its ends.

    Attributes:
        tokenizer: The built-in tokenizer of the first `Corpus` that had one. It is applied to raw text.

    Examples:
        >>> sentences = [["in", "new", "york"], ["new", "york", "city"], ["to", "new", "york"]]
        >>> phrases = Phrases(sentences, min_count=2, threshold=0.5)
        >>> phrases[["from", "new", "york"]]
        ['from', 'new_york']
    """

    _UNSUPPORTED: ClassVar[dict[str, str]] = {
        "add_lifecycle_event": "use your own log",
        "score_candidate": "use analyze_sentence",
    }

    def __init__(
        self,
        sentences: Data | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: Scoring = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        settings = PhraseSettings(min_count, threshold, delimiter, scoring, connector_words)  # type: ignore[arg-type]
        self._initialize_state(settings.validate_values(), PhraseCounts.create_empty())
        if sentences is not None:
            self.add_vocab(sentences)

    def _initialize_state(
        self, settings: PhraseSettings, counts: PhraseCounts, tokenizer: Tokenizer | None = None
    ) -> None:
        self.tokenizer = tokenizer
        self.min_count, self.threshold, self.delimiter, self.scoring, self.connector_words = settings
        # Writers replace `_counts` in one assignment, under the lock. Readers read it once, without the lock.
        self._counts = counts
        self._write_lock = threading.RLock()
        self._cached_scorer: tuple[tuple[Any, ...], PhraseScorer] | None = None

    def _get_settings(self) -> PhraseSettings:
        return PhraseSettings(*_get_setting_values(self)).validate_values()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.get_state(),)

    def __repr__(self) -> str:
        key_count = self._counts.distinct_count
        return f"<{type(self).__name__}: {key_count:,} words and pairs, threshold {self.threshold}>"

    def add_vocab(self, sentences: Data) -> None:
        """Add the counts of more text. If it raises an error, the model is unchanged.

        Args:
            sentences: A `Corpus`, a path or an iterable of token lists.

        Raises:
            TypeError: If a token is not a string.
        """
        corpus = _check_string_keys(as_corpus(sentences, tokenizer=self.tokenizer))
        settings = self._get_settings()
        with self._write_lock:
            old_counts = None
            while old_counts is not self._counts:  # repeats if a signal handler has called add_vocab
                old_counts = self._counts
                new_counts = old_counts.add_corpus(corpus, settings.connector_words, settings.delimiter)
            self._counts, self._cached_scorer = new_counts, None
            self.tokenizer = self.tokenizer or corpus.tokenizer

    def get_scorer(self) -> PhraseScorer:
        """Return a snapshot of the current counts and settings. It is cached until either changes."""
        counts, values, cached = self._counts, _get_setting_values(self), self._cached_scorer
        if cached is None or cached[0] != values or cached[1].counts is not counts:
            self._cached_scorer = cached = values, PhraseScorer(counts, PhraseSettings(*values))
        return cached[1]

    @overload
    def __getitem__(self, sentence: Corpus) -> Corpus: ...
    @overload
    def __getitem__(self, sentence: Iterable[Any]) -> Any: ...
    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """Join the phrases of a list of tokens, of a `Corpus`, or lazily of an iterable of token lists."""
        if isinstance(sentence, Corpus):
            return self.transform(sentence)
        sentence = tokenize_sentence("sentence", sentence, self.tokenizer)
        if isinstance(sentence, LineSentence):
            return JoinedSentences(self, sentence)
        if is_arrow(sentence):
            sentence = list(as_python_values(sentence))
        first_items = list(itertools.islice(sentence, 1))
        items = itertools.chain(first_items, sentence) if isinstance(sentence, Iterator) else sentence
        if first_items and not isinstance(first_items[0], str):
            return JoinedSentences(self, items)
        if self.tokenizer and not self.delimiter.isspace():  # then no token has a space
            reject_unsplit_texts(first_items, None)
        return self.get_scorer().joiner.join_sentence(items)

    def transform(self, sentences: Data, workers: int | None = None) -> Corpus:
        """Return a `Corpus` in which the phrases of a whole text are joined.

        Args:
            sentences: A `Corpus`, a path or an iterable of token lists.
            workers: The thread count. The default is every usable core.

        Raises:
            TypeError: If a token is not a string.
        """
        corpus = _check_string_keys(as_corpus(sentences, workers, tokenizer=self.tokenizer))
        scorer = self.get_scorer()
        thread_count = 1 if callable(scorer.settings.scoring) else resolve_thread_count(workers)
        ids, offsets, keys, counts = scorer.joiner.join_corpus(
            *corpus.read_text(), corpus.key_table.packed, thread_count
        )
        return Corpus(ids, offsets, Keys(keys), counts, empty_document_mask=corpus.empty_document_mask)

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Yield each phrase with its score, and each other token with None.

        Args:
            sentence: A list of tokens.
        """
        return iter(self.get_scorer().joiner.analyze_sentence(sentence))

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """Return the phrases that occur in `sentences`, with their scores.

        Args:
            sentences: Lists of tokens.
        """
        scored_tokens = itertools.chain.from_iterable(
            map(self.get_scorer().joiner.analyze_sentence, sentences)
        )
        return {phrase: score for phrase, score in scored_tokens if score is not None}

    def export_phrases(self) -> dict[str, float]:
        """Return every phrase that scores above `threshold`, with its score."""
        return self.get_scorer().export_phrases()

    @property
    def vocab(self) -> dict[str, int]:
        """The count of each word and candidate phrase."""
        return self._counts.count_by_key

    @property
    def corpus_word_count(self) -> int:
        """The number of tokens that have been counted."""
        return self._counts.token_count

    @corpus_word_count.setter
    def corpus_word_count(self, token_count: int) -> None:
        with self._write_lock:
            self._counts = replace(self._counts, token_count=operator.index(token_count))

    def freeze(self) -> FrozenPhrases:
        """Return a much smaller model that joins the same phrases, and does not support `add_vocab`."""
        return FrozenPhrases(self)

    def get_state(self) -> State:
        """Return the state that `save`, pickle and `deepcopy` store. It includes any scoring function."""
        settings, state = self._get_settings(), self._counts.get_state()
        state.kind = "FrozenPhrases" if isinstance(self, FrozenPhrases) else "Phrases"
        state.fields["settings"] = settings._asdict() | {"connector_words": sorted(settings.connector_words)}
        return merge_states(state.kind, state, get_tokenizer_state(self.tokenizer))

    @classmethod
    def from_state(cls, state: State) -> Phrases:
        """Validate a state from `get_state`, and rebuild the model. It is frozen if the original was."""
        is_frozen = state.kind == "FrozenPhrases"
        base_class = FrozenPhrases if is_frozen else Phrases
        model: Phrases = object.__new__(cls if issubclass(cls, FrozenPhrases) == is_frozen else base_class)
        model._initialize_state(*_parse_state(state), restore_tokenizer(state))
        return model

    def save(self, fname: PathLike) -> None:
        """Write one file in minent's own format, atomically.

        Args:
            fname: The path of the file.

        Raises:
            ValueError: If `scoring` is a function. Use pickle then.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        state = self.get_state()
        if callable(state.fields["settings"]["scoring"]):
            raise ValueError("a scoring function cannot be saved; use pickle, or a scoring given by name")
        save_archive(fname, state)

    @classmethod
    def load(cls, fname: PathLike) -> Phrases:
        """Return the model in a file from `save`. It is frozen if the saved one was.

        Args:
            fname: The path of the file.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        return cls.from_state(load_archive(fname, ("Phrases", "FrozenPhrases"), None))


class FrozenPhrases(Phrases):
    """A `Phrases` without its rare entries. It joins the same phrases, and does not support `add_vocab`.

    Args:
        phrases_model: The model to copy.

    Examples:
        >>> from minent import Phrases
        >>> sentences = [["in", "new", "york"], ["new", "york", "city"], ["to", "new", "york"]]
        >>> FrozenPhrases(Phrases(sentences, min_count=2, threshold=0.5))[["new", "york"]]
        ['new_york']
    """

    def __init__(self, phrases_model: Phrases) -> None:
        settings, counts = _parse_state(phrases_model.get_state())
        self._initialize_state(
            settings, counts.prune_keys(settings.min_phrase_count), phrases_model.tokenizer
        )

    def add_vocab(self, sentences: Data) -> None:
        """Raise TypeError, because the counts below `min_count` have been discarded.

        Args:
            sentences: Unused.
        """
        raise TypeError("a FrozenPhrases cannot learn more; call add_vocab on the Phrases that it came from")

    @property
    def phrasegrams(self) -> Mapping[str, float]:
        """A read-only view of `export_phrases()`."""
        return MappingProxyType(self.export_phrases())


class JoinedSentences:
    """The lazy result of `phrases[sentences]`. A model that receives one joins the phrases in the core."""

    def __init__(self, phrases: Phrases, sentences: Any) -> None:
        self._phrases = phrases
        self._sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._phrases.get_scorer().joiner.join_sentence, self._sentences)

    def __len__(self) -> int:
        return len(self._sentences)

    def __getitem__(self, index: int | slice) -> Any:
        return self._phrases[self._sentences[index]]

    def to_corpus(self, workers: int | None) -> Corpus:
        return self._phrases.transform(self._sentences, workers)


def _parse_state(state: State) -> tuple[PhraseSettings, PhraseCounts]:
    return PhraseSettings(**state.fields["settings"]).validate_values(), PhraseCounts.from_state(state)


def _check_string_keys(corpus: Corpus) -> Corpus:
    if not corpus.key_table.all_strings:
        raise TypeError(
            "phrases are made of strings, but the corpus has integer tokens; pass keys= to Corpus.from_ids"
        )
    return corpus
