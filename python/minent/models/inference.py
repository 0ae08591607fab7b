"""Infers the vectors of new documents from a trained `Doc2Vec`."""

import dataclasses
import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from minent.text.diagnostics import reject_unsplit_texts
from minent.training.config import TrainingConfig
from minent.training.constraints import RowConstraints
from minent.training.native_trainer import create_core_trainer
from minent.training.weights import ModelWeights
from minent.utils.arrays import Floats, Indices, allocate_padded_matrix, copy_padded_matrix
from minent.utils.keys import Key, Keys
from minent.utils.threads import resolve_thread_count


class DocumentInferrer:
    """Its tables take longer to build than one document to infer, so it is kept until the model changes."""

    def __init__(self, weights: ModelWeights, config: TrainingConfig) -> None:
        self._config = config
        cbow_config = config.adapt_to_documents()
        if config.sg:  # with one input row, CBOW's kernel computes the same sums as PV-DBOW
            cbow_config = dataclasses.replace(cbow_config, sg=0, window=0, shrink_windows=False)
        with weights.read_matrices(config) as matrices:
            self._model_version = self._get_model_version(weights, config)
            self._keys, self._word_count = weights.wv.key_table, len(weights.wv)
            self._trainer = create_core_trainer(
                weights, cbow_config, RowConstraints(), np.arange(self._word_count), 0
            )
            # During training, the inputs are the trainer's own matrix.
            is_shared = matrices.inputs is weights.wv.store.table.buffer.get_padded_matrix(False)
            self._matrices = (
                matrices._replace(inputs=copy_padded_matrix(matrices.inputs)) if is_shared else matrices
            )

    def find_known_rows(self, words: Iterable[Key]) -> NDArray[np.uint32]:
        """Return the rows of the known words. Another thread may have added words that the tables lack."""
        get_row, word_count = self._keys.index_by_key.get, self._word_count
        rows = np.fromiter(map(get_row, words := list(words), itertools.repeat(word_count)), np.uint32)
        if not len(rows := rows[rows < word_count]):
            reject_unsplit_texts(words, self._keys)
        return rows

    def find_rows(self, words: Keys) -> Indices:
        rows = self._keys.find_indices(words)
        return np.where(rows < self._word_count, rows, -1)

    def is_current(self, weights: ModelWeights, config: TrainingConfig) -> bool:
        return self._model_version == self._get_model_version(weights, config)

    def infer_vectors(
        self, rows: NDArray[np.uint32], offsets: Indices, rates: tuple[float, float], epochs: int
    ) -> Floats:
        """Document d has the words `rows[offsets[d]:offsets[d + 1]]`."""
        config = self._config
        vectors = allocate_padded_matrix(len(offsets) - 1, config.vector_size)
        thread_count = resolve_thread_count(config.workers) if len(vectors) > 1 else 1
        self._trainer.infer_documents(
            rows, offsets, [*self._matrices[:3], vectors], *rates, config.seed % 2**64, epochs, thread_count
        )
        return vectors[:, : config.vector_size].copy()

    @staticmethod
    def _get_model_version(weights: ModelWeights, config: TrainingConfig) -> tuple[object, ...]:
        return weights.wv.store, weights.wv.store.revision, weights.output, config
