"""`PLSA` and `LDA`: documents as mixtures of topics."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np

from minent.corpus.corpus import Data
from minent.corpus.counts import as_documents, build_count_matrix
from minent.count_models.model import CountModel, FitResult
from minent.count_models.topic_factors import TopicConfig, TopicObjective, infer_mixtures
from minent.training.callbacks import ProgressBar
from minent.training.loop import run_training
from minent.training.state import TrainingState
from minent.utils.arrays import Floats, split_row_ranges
from minent.utils.keys import Key
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_available_memory, check_integer, check_real


class TopicModel(CountModel):
    """What `PLSA` and `LDA` share. They document the arguments."""

    _MATRIX_NAMES = ("document_vectors", "topic_words", "_word_weights")
    _IS_VARIATIONAL: ClassVar[bool]
    _DEFAULT_EPOCHS: ClassVar[int]
    _DOCUMENT_STEPS: ClassVar[int]

    def __init__(
        self,
        data: Data | None = None,
        *,
        vector_size: int = 20,
        epochs: int | None = None,
        alpha: float | None = None,
        eta: float | None = None,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        stop_words: Iterable[Key] = (),
        seed: int = 1,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size, self.alpha, self.eta = vector_size, alpha, eta
        self.epochs = self._DEFAULT_EPOCHS if epochs is None else epochs
        self.min_count, self.max_final_vocab, self.stop_words = min_count, max_final_vocab, stop_words
        self.seed, self.workers, self.progress = seed, workers, progress
        super().__init__(data)

    @property
    def document_vectors(self) -> Floats:
        """Each document's p(topic | document)."""
        return self._result.get_matrix("document_vectors")

    @property
    def topic_words(self) -> Floats:
        """p(word | topic), with a row for each topic and a column for each key of `wv`."""
        return self._result.get_matrix("topic_words")

    def fit(self, data: Data) -> Self:
        """Build the vocabulary and train from the start. Return the model.

        Args:
            data: Documents: any data that `Word2Vec` takes, or a sparse document-term matrix of counts.

        Raises:
            ValueError: If no token occurs `min_count` times.
        """
        corpus = as_documents(data, self.workers, self.tokenizer)
        keys, counts = self._select_vocabulary(corpus, matrix_count=5)
        description = f"the topics of {corpus.document_count:,} documents"
        check_available_memory(
            12 * corpus.document_count * self.vector_size, description, "lower vector_size"
        )
        matrix, config = build_count_matrix(corpus, keys), self._create_config()
        objective = TopicObjective(matrix, config, self.seed)
        # The updates have no learning rate.
        state = TrainingState.from_linear_schedule(0, 0, self.epochs, history=[])
        run_training(objective, state, [ProgressBar(self.progress)])

        words = objective.words
        self._result = FitResult.from_arrays(
            keys,
            counts,
            np.sqrt(words.compute_mixtures()),
            state.history,
            corpus.tokenizer,
            document_vectors=infer_mixtures(matrix, words.weights, config),
            topic_words=(words.totals / words.totals.sum(axis=0, dtype=np.float64)).T.astype(np.float32),
            _word_weights=words.weights.copy(),
        )
        return self

    def transform(self, data: Data) -> Floats:
        """Return each document's p(topic | document), with the topics fixed.

        Args:
            data: Documents: any data that `Word2Vec` takes, or a sparse document-term matrix of counts.

        Raises:
            RuntimeError: If the model has not been trained.
        """
        result = self._get_fitted_result()
        return infer_mixtures(
            self._count_words(data, result), result.matrices["_word_weights"], self._create_config()
        )

    def topics(self, topn: int = 10) -> list[list[tuple[Key, float]]]:
        """Return each topic's likeliest words, with their probabilities.

        Args:
            topn: The number of words for each topic.

        Raises:
            RuntimeError: If the model has not been trained.
        """
        result = self._get_fitted_result()
        topic_words = result.matrices["topic_words"]
        best_rows = np.argsort(-topic_words, axis=1, kind="stable")[:, : check_integer("topn", topn, 1)]
        return [
            list(zip(result.wv.key_table.get_keys(rows), topic[rows].tolist(), strict=True))
            for rows, topic in zip(best_rows, topic_words, strict=True)
        ]

    def perplexity(self, held_out: Data) -> float:
        """Return the perplexity by document completion: a random half of each document predicts the other.

        The halves are the same in every call. Unknown words are left out.

        Args:
            held_out: Documents: any data that `Word2Vec` takes, or a sparse document-term matrix of counts.

        Raises:
            ValueError: If the documents have too few words of the vocabulary.
            RuntimeError: If the model has not been trained.
        """
        result = self._get_fitted_result()
        observed, hidden = split_counts(self._count_words(held_out, result))
        mixtures = infer_mixtures(observed, result.matrices["_word_weights"], self._create_config())
        return compute_perplexity(mixtures, result.matrices["topic_words"], hidden)

    def _count_words(self, data: Data, result: FitResult) -> Any:
        keys = result.get_trained_keys(len(result.matrices["_word_weights"]))
        return build_count_matrix(as_documents(data, self.workers, result.tokenizer, keys), keys)

    def _create_config(self) -> TopicConfig:
        default_prior = 1 / self.vector_size if self._IS_VARIATIONAL else 0.01
        return TopicConfig(
            topic_count=self.vector_size,
            document_prior=default_prior if self.alpha is None else self.alpha,
            word_prior=default_prior if self.eta is None else self.eta,
            is_variational=self._IS_VARIATIONAL,
            document_steps=self._DOCUMENT_STEPS,
            resets_documents=self._IS_VARIATIONAL,
            thread_count=resolve_thread_count(self.workers),
        )

    def _validate_settings(self) -> None:
        super()._validate_settings()
        self.epochs = check_integer("epochs", self.epochs, 1)
        self.alpha = None if self.alpha is None else check_real("alpha", self.alpha, 1e-9, 1e6)
        self.eta = None if self.eta is None else check_real("eta", self.eta, 1e-9, 1e6)


class PLSA(TopicModel):
    """Probabilistic latent semantic analysis (Hofmann, 1999), by EM. Each sentence is a document.

    A word's vector in `wv` is sqrt p(topic | word), so that a cosine is the overlap of two words' topics.

    Args:
        data: Any data that `Word2Vec` takes, or a sparse document-term matrix of counts, whose column numbers
            are the keys. With it, the model trains at once.
        vector_size: The number of topics.
        epochs: Passes over the documents.
        alpha: The prior count of each topic in a document. The default of 0.01 only keeps probabilities above
            zero.
        eta: The prior count of each word in a topic. The default is 0.01.
        min_count: Tokens that occur less often are left out.
        max_final_vocab: Raises `min_count` until at most this many tokens are left.
        stop_words: Tokens to leave out.
        seed: Fixes the result, for any number of workers.
        workers: Threads to use. The default is every usable core.
        progress: Whether to show a progress bar. By default it shows on terminals and in notebooks.

    Examples:
        >>> documents = [["tea", "milk", "sugar"], ["soap", "towel", "bath"]] * 10
        >>> model = PLSA(documents, vector_size=2)
        >>> sorted(sorted(word for word, _ in topic) for topic in model.topics(topn=3))
        [['bath', 'soap', 'towel'], ['milk', 'sugar', 'tea']]
    """

    _KIND = "PLSA"
    _IS_VARIATIONAL, _DEFAULT_EPOCHS, _DOCUMENT_STEPS = False, 100, 2


class LDA(TopicModel):
    """Latent Dirichlet allocation (Blei, Ng and Jordan, 2003). Each sentence is a document.

    A word's vector in `wv` is sqrt p(topic | word), so that a cosine is the overlap of two words' topics.

    Args:
        data: Any data that `Word2Vec` takes, or a sparse document-term matrix of counts, whose column numbers
            are the keys. With it, the model trains at once.
        vector_size: The number of topics.
        epochs: Passes over the documents.
        alpha: The prior count of each topic in a document. The default is 1 / `vector_size`.
        eta: The prior count of each word in a topic. The default is 1 / `vector_size`.
        min_count: Tokens that occur less often are left out.
        max_final_vocab: Raises `min_count` until at most this many tokens are left.
        stop_words: Tokens to leave out.
        seed: Fixes the result, for any number of workers.
        workers: Threads to use. The default is every usable core.
        progress: Whether to show a progress bar. By default it shows on terminals and in notebooks.

    Examples:
        >>> documents = [["tea", "milk", "sugar"], ["soap", "towel", "bath"]] * 10
        >>> model = LDA(documents, vector_size=2)
        >>> sorted(sorted(word for word, _ in topic) for topic in model.topics(topn=3))
        [['bath', 'soap', 'towel'], ['milk', 'sugar', 'tea']]
    """

    _KIND = "LDA"
    _IS_VARIATIONAL, _DEFAULT_EPOCHS, _DOCUMENT_STEPS = True, 30, 10


def split_counts(counts: Any) -> tuple[Any, Any]:
    """Assign each token to one of two matrices at random."""
    first = counts.copy()
    first.data = np.random.default_rng(0).binomial(counts.data.astype(np.int64), 0.5).astype(counts.dtype)
    second = counts - first
    first.eliminate_zeros()
    return first, second


def compute_perplexity(mixtures: Any, topic_words: Any, counts: Any) -> float:
    entries, topics_by_word, log_likelihood = counts.tocoo(), np.ascontiguousarray(topic_words.T), 0.0
    if not entries.nnz:
        raise ValueError("the held-out data has too few words of the vocabulary")
    for block in split_row_ranges(entries.nnz, len(topic_words)):
        probabilities = np.einsum(
            "ij,ij->i", mixtures[entries.row[block]], topics_by_word[entries.col[block]], dtype=np.float64
        )
        log_likelihood += entries.data[block] @ np.log(probabilities)
    return float(np.exp(-log_likelihood / entries.data.sum(dtype=np.float64)))
