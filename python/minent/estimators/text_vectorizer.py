"""`TextVectorizer`: texts as the mean of their word vectors, for scikit-learn."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from minent.corpus.counts import build_count_matrix
from minent.corpus.documents import Documents
from minent.models.word2vec import Word2Vec
from minent.text.tokenizer import Tokenizer, TokenizerArgument
from minent.utils.arrays import Floats
from minent.utils.containers import is_frame
from minent.utils.keys import Keys
from minent.utils.validation import check_choice, check_real
from minent.vectors.keyed_vectors import KeyedVectors

_SAMPLED_KEY_COUNT = 10_000


class TextVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts, or lists of tokens, into the mean of their words' vectors. Unknown words are skipped.

    Args:
        vectors: `KeyedVectors` to use. Without them, `fit` trains a `Word2Vec` with the last six parameters.
        weighting: "mean", or "frequency" to weigh a word of relative frequency p in the fitted texts by
            smoothing / (smoothing + p) (Arora, Liang and Ma, 2017).
        smoothing: See `weighting`.
        lowercase: Whether strings are put in lower case first. By default they are, unless `vectors` has
            capitalized keys: then a word is looked up as it is written, and otherwise in lower case.
        tokenizer: As in `Corpus.from_file`. The default is "words". "segmenter" learns its words in `fit`.
        vector_size: The length of the vectors to train.
        window: The maximum distance between a word and its context.
        min_count: Words that occur less often get no vector.
        epochs: Passes over the texts.
        seed: Fixes the result if `workers` is 1.
        workers: The thread count. The default is every usable core.

    Attributes:
        vectors_: The word vectors.
        weights_: Each word's weight.
        tokenizer_: The tokenizer that `transform` applies.

    Examples:
        >>> from minent import KeyedVectors
        >>> wv = KeyedVectors.from_arrays(["green", "tea"], [[1, 0], [0, 1]])
        >>> TextVectorizer(wv).fit_transform(["Green tea!", "Tea"]).tolist()
        [[0.5, 0.5], [0.0, 1.0]]
    """

    def __init__(
        self,
        vectors: KeyedVectors | None = None,
        *,
        weighting: Literal["mean", "frequency"] = "mean",
        smoothing: float = 1e-3,
        lowercase: bool | None = None,
        tokenizer: TokenizerArgument | None = None,
        vector_size: int = 100,
        window: int = 10,
        min_count: int = 2,
        epochs: int = 10,
        seed: int = 1,
        workers: int | None = None,
    ) -> None:
        self.vectors = vectors
        self.weighting = weighting
        self.smoothing = smoothing
        self.lowercase = lowercase
        self.tokenizer = tokenizer
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.epochs = epochs
        self.seed = seed
        self.workers = workers

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Train the vectors, unless they were given, and count the words. Return the vectorizer.

        Args:
            X: Strings or lists of tokens, such as one column of a table.
            y: Ignored.

        Raises:
            ValueError: If the texts have no known word, or need a segmenter as `tokenizer`.
        """
        self._fit_texts(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: object = None) -> Floats:
        """Fit, and return a row for each text. X is read once.

        Args:
            X: Strings or lists of tokens, such as one column of a table.
            y: Ignored.

        Raises:
            ValueError: If the texts have no known word, or need a segmenter as `tokenizer`.
        """
        return self._compute_means(self._fit_texts(X))

    def transform(self, X: Iterable[Any]) -> Floats:
        """Return a row for each text. That of a text with no known word is zero.

        Args:
            X: Strings or lists of tokens, such as one column of a table.

        Raises:
            NotFittedError: If `fit` has not been called.
        """
        check_is_fitted(self)
        return self._compute_means(self._read_texts(X, self.tokenizer_, self.vectors_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _create_tokenizer(self) -> Tokenizer:
        lowercase = self.lowercase
        if lowercase is None:
            keys = self.vectors.key_table if self.vectors is not None else Keys.from_iterable([])
            sample = keys.get_keys(np.arange(min(len(keys), _SAMPLED_KEY_COUNT)))
            lowercase = not any(str(key)[:1].isupper() for key in sample)
        tokenizer = Tokenizer.from_arguments(self.tokenizer or "words", lowercase)
        assert tokenizer is not None
        return replace(tokenizer, on_unsuitable_text="raise") if tokenizer.method == "words" else tokenizer

    def _read_texts(self, X: Any, tokenizer: Tokenizer, vectors: KeyedVectors | None) -> Documents:
        if is_frame(X) and getattr(X, "shape", ())[1:] == (1,):
            X = np.asarray(X)
        if isinstance(X, str) or is_frame(X):
            raise TypeError("X must be a list of texts, or one column of a table")
        documents = Documents.from_data(X, self.workers, tokenizer)
        documents.check_tokens(None if vectors is None else vectors.key_table)
        if vectors is None or self.lowercase is not None or tokenizer.lowercase:
            return documents
        is_known = vectors.key_table.find_indices(documents.key_table) >= 0
        keys = [
            key if known or not isinstance(key, str) else key.lower()
            for key, known in zip(documents.keys, is_known.tolist(), strict=True)
        ]
        return documents.replace_keys(Keys.from_iterable(keys))

    def _fit_texts(self, X: Any) -> Documents:
        if self.vectors is not None and not isinstance(self.vectors, KeyedVectors):
            raise TypeError(
                f"vectors must be KeyedVectors, such as model.wv, not {type(self.vectors).__name__}"
            )
        check_choice("weighting", self.weighting, ("mean", "frequency"))
        smoothing = check_real("smoothing", self.smoothing, 1e-12)
        tokenizer, vectors = self._create_tokenizer(), self.vectors
        documents = self._read_texts(X, tokenizer, vectors)
        if vectors is None:
            names = ("vector_size", "window", "min_count", "epochs", "seed", "workers")
            vectors = Word2Vec(documents, sg=1, **{name: getattr(self, name) for name in names}).wv
        rows = vectors.key_table.find_indices(documents.key_table)
        if (rows < 0).all():
            raise ValueError("the texts have no word that the vectors have; check lowercase and tokenizer")
        weights = np.ones(len(vectors), np.float32)
        if self.weighting == "frequency":
            counts = np.bincount(rows[rows >= 0], documents.counts[rows >= 0], len(vectors))
            weights[:] = smoothing / (smoothing + counts / documents.total_words)
        self.tokenizer_ = (documents.tokenizer if tokenizer.needs_lexicon else None) or tokenizer
        self.vectors_, self.weights_, self._n_features_out = vectors, weights, vectors.vector_size
        return documents

    def _compute_means(self, documents: Documents) -> Floats:
        with self.vectors_.store.lock_for_query() as table:
            counts = build_count_matrix(documents, table.keys)
            # Keys that were added after `fit` have a weight of 1.
            weights = np.pad(self.weights_, (0, len(table) - len(self.weights_)), constant_values=1)
            counts.data *= weights[counts.indices]
            totals = counts.sum(axis=1)
            means: Floats = counts @ table.matrix / np.where(totals > 0, totals, 1)[:, None]
        return means
