"""`PMIVectors`: Su Jianlin's simpler GloVe."""

import math
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.corpus.corpus import Corpus, Data, as_corpus
from minent.count_models.model import CountModel, FitResult
from minent.text.diagnostics import reject_unsplit_texts
from minent.text.tokenizer import Tokenizer, tokenize_sentence
from minent.training.callbacks import ProgressBar
from minent.training.loop import ProgressReporter, run_training
from minent.training.state import TrainingState
from minent.utils.arrays import (
    Floats,
    Indices,
    allocate_padded_matrix,
    compute_padded_width,
    create_random_vectors,
)
from minent.utils.keys import Key, Keys
from minent.utils.resources import limit_memory_budget
from minent.utils.spill import SpillFile
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_integer, check_real

_OCCURRENCE_BYTES = _CELL_BYTES = 16


def count_cells(
    corpus: Corpus, keys: Keys, counts: Indices, window: int, memory: float, thread_count: int
) -> tuple[NDArray[Any], float]:
    """Return the nonzero cells of X below its diagonal, on disk if they are many, and the sum of X."""
    rows, row_sums = keys.find_indices(corpus.key_table), np.zeros(len(keys))
    max_cell_counts = np.minimum(counts * 2.0 * window, np.arange(len(keys)))
    byte_offsets = np.append(0, np.cumsum(_OCCURRENCE_BYTES * counts + _CELL_BYTES * max_cell_counts))
    text = corpus.read_text()
    parts, begin, spill_file = [], 0, None
    while begin < len(keys):  # each pass counts the rows that fit in half of the memory
        end = max(
            int(np.searchsorted(byte_offsets, byte_offsets[begin] + memory / 2, "right")) - 1, begin + 1
        )
        parts.append(_core.count_cells(*text, rows, counts, window, begin, end, row_sums, thread_count))
        if spill_file is None and sum(part.nbytes for part in parts) > memory / 4:
            spill_file = SpillFile(parts[0].dtype)
        while spill_file is not None and parts:
            spill_file.write(parts.pop(0))
        begin = end
    return np.concatenate(parts) if spill_file is None else spill_file.map_array(), float(row_sums.sum())


class PMIObjective:
    """Weighted least squares by AdaGrad. Each row holds a vector, and then its sums of squared gradients."""

    def __init__(
        self, cells: NDArray[Any], total: float, shape: tuple[int, int], seed: int, thread_count: int
    ) -> None:
        self._cells, self._log_total, self._seed, self._thread_count = (
            cells,
            math.log(total),
            seed,
            thread_count,
        )
        word_count, vector_size = shape
        width = compute_padded_width(vector_size)
        self._rows = allocate_padded_matrix(word_count, 2 * width)
        self._rows[:, width:] = 1
        self.vectors = self._rows[:, :vector_size]
        self.vectors[:] = create_random_vectors(word_count, vector_size, [seed])

    def train_epoch(self, state: TrainingState, report_progress: ProgressReporter) -> dict[str, Any]:
        seed = int(
            np.random.SeedSequence(self._seed).generate_state(state.completed_epochs + 1, np.uint64)[-1]
        )
        vector_size, rate = self.vectors.shape[1], state.current_rates[0]
        total_loss = sum(  # two passes, since a cell stands for both (i, j) and (j, i)
            _core.fit_cells(
                self._cells, self._rows, vector_size, self._log_total, rate, seed ^ index, self._thread_count
            )
            for index in (0, 1)
        )
        return {"loss": total_loss / (2 * len(self._cells))}


class PMIVectors(CountModel):
    """One vector a word, fitted so that the product of two is their pointwise mutual information.

    A vector's length then measures its word's importance, and a sentence is the sum of its words. The
    `loss` in `history` is half the mean weighted square of the errors.

    Args:
        data: Any data that `Word2Vec` takes. With it, the model trains at once.
        vector_size: The length of each vector, or "auto" for `info.suggest_dimension` of the vocabulary.
        window: Words within this distance count as a pair, with equal weight.
        epochs: Passes over the observed pairs, in both their orders.
        alpha: AdaGrad's rate.
        min_count: Tokens that occur less often are left out.
        max_final_vocab: Raises `min_count` until at most this many tokens are left.
        stop_words: Tokens to leave out.
        memory: The bytes that counting may use. Pairs beyond them go to a temporary file.
        seed: With `workers=1`, runs are bitwise identical.
        workers: Threads to use. The default is every usable core.
        progress: Whether to show a progress bar. By default it shows on terminals and in notebooks.

    Examples:
        >>> documents = [["tea", "milk", "sugar"], ["soap", "towel", "bath"]] * 10
        >>> model = PMIVectors(documents, vector_size=4)
        >>> model.sentence_vector(["tea", "milk"]).shape
        (4,)
    """

    _KIND = "PMIVectors"
    _SUPPORTS_AUTOMATIC_SIZE = True

    def __init__(
        self,
        data: Data | None = None,
        *,
        vector_size: int | Literal["auto"] = 100,
        window: int = 10,
        epochs: int = 15,
        alpha: float = 0.1,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        stop_words: Iterable[Key] = (),
        memory: float = 2e9,
        seed: int = 1,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.vector_size, self.window, self.epochs, self.alpha = vector_size, window, epochs, alpha
        self.min_count, self.max_final_vocab, self.stop_words = min_count, max_final_vocab, stop_words
        self.memory, self.seed, self.workers, self.progress = memory, seed, workers, progress
        super().__init__(data)

    def fit(self, data: Data) -> Self:
        """Count the pairs and train from the start. Return the model.

        Args:
            data: A `Corpus`, a path, an iterable of token lists or an integer array.

        Raises:
            ValueError: If no sentence has two different words of the vocabulary.
        """
        corpus = as_corpus(data, self.workers, tokenizer=self.tokenizer)
        thread_count = resolve_thread_count(self.workers)
        keys, counts = self._select_vocabulary(corpus, matrix_count=3)
        cells, total = count_cells(
            corpus, keys, counts, self.window, limit_memory_budget(self.memory), thread_count
        )
        if not len(cells):
            raise ValueError(
                "no sentence has two different words of the vocabulary; "
                "lower min_count, or check the separators"
            )
        shape = len(keys), self._resolve_vector_size(len(keys))
        objective = PMIObjective(cells, total, shape, self.seed, thread_count)
        state = TrainingState.from_linear_schedule(self.alpha, self.alpha, self.epochs, history=[])
        run_training(objective, state, [ProgressBar(self.progress)])
        self._result = FitResult.from_arrays(keys, counts, objective.vectors, state.history, corpus.tokenizer)
        return self

    def sentence_vector(self, sentence: Iterable[Key]) -> Floats:
        """Return the sum of the known words' vectors.

        Args:
            sentence: Its tokens, or a string if the model has a `tokenizer`.

        Raises:
            RuntimeError: If the model has not been trained.
        """
        with self._get_fitted_result().wv.store.lock_for_reading() as table:
            total: Floats = table.matrix[_find_known_rows(table.keys, sentence, self.tokenizer)].sum(axis=0)
        return total

    def keywords(self, sentence: Iterable[Key], topn: int | None = None) -> list[tuple[Key, float]]:
        """Return the sentence's distinct known words, by descending product with the sentence's vector.

        Args:
            sentence: Its tokens, or a string if the model has a `tokenizer`.
            topn: The number of words to return. The default is all.

        Raises:
            RuntimeError: If the model has not been trained.
        """
        with self._get_fitted_result().wv.store.lock_for_reading() as table:
            rows = _find_known_rows(table.keys, sentence, self.tokenizer)
            distinct_rows = np.unique(rows)
            scores = table.matrix[distinct_rows] @ table.matrix[rows].sum(axis=0)
        order = np.argsort(-scores, kind="stable")[: topn and check_integer("topn", topn, 0)]
        return list(zip(table.keys.get_keys(distinct_rows[order]), scores[order].tolist(), strict=True))

    def _validate_settings(self) -> None:
        super()._validate_settings()
        self.window = check_integer("window", self.window, 1, 2**31 - 1)
        self.epochs = check_integer("epochs", self.epochs, 1, 10**7)
        self.alpha = check_real("alpha", self.alpha, 0, 1)
        self.memory = check_real("memory", self.memory, 1e4)


def _find_known_rows(keys: Keys, sentence: Iterable[Key], tokenizer: Tokenizer | None) -> Indices:
    tokens = list(tokenize_sentence("sentence", sentence, tokenizer))
    if not (rows := [row for row in map(keys.find, tokens) if row >= 0]):
        reject_unsplit_texts(tokens, keys)
    return np.array(rows, np.int64)
