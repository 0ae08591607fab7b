"""The alternating updates that pLSA and LDA share. One native pass refines either factor of the counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.special import digamma

from minent import _core
from minent.training.loop import ProgressReporter
from minent.training.state import TrainingState
from minent.utils.arrays import Floats, allocate_padded_matrix, copy_padded_matrix, get_csr_arrays

_COUNT_PADDING = 16  # the kernel reads the counts one SIMD vector at a time
_INFERENCE_STEPS, _TOLERANCE = 100, 1e-3


@dataclass(frozen=True)
class TopicConfig:
    """The settings of one fit.

    Attributes:
        is_variational: True for LDA's updates, False for pLSA's EM.
        document_steps: The refinements of each document in an epoch.
        resets_documents: Whether documents start from uniform weights in every epoch, so that they do not
            lock on to early topics.
    """

    topic_count: int
    document_prior: float
    word_prior: float
    is_variational: bool
    document_steps: int
    resets_documents: bool
    thread_count: int


class TopicFactor:
    """The documents or the words: their counts, and each one's weights and expected counts by topic."""

    def __init__(self, counts: Any, prior: float, config: TopicConfig) -> None:
        starts, columns, values = get_csr_arrays(counts)
        self._counts = starts, columns, np.pad(values, (0, _COUNT_PADDING))
        self._prior, self._config = prior, config
        self.padded_weights, self._padded_totals = (
            allocate_padded_matrix(counts.shape[0], config.topic_count) for _ in range(2)
        )
        self.weights = self.padded_weights[:, : config.topic_count]
        self.totals = self._padded_totals[:, : config.topic_count]

    def reset_weights(self) -> None:
        self.weights[:] = 1
        self.totals[:] = 0

    def refine_weights(self, other_weights: Floats, max_steps: int) -> None:
        config = self._config
        _core.refine_topics(
            self._counts, other_weights, self.padded_weights, self._padded_totals, config.topic_count,
            self._prior, config.is_variational, max_steps, _TOLERANCE, config.thread_count,
        )  # fmt: skip

    def compute_mixtures(self) -> Floats:
        mixtures: Floats = self.totals / self.totals.sum(axis=1, keepdims=True)
        return mixtures


class TopicObjective:
    def __init__(self, counts: Any, config: TopicConfig, seed: int) -> None:
        self._config = config
        self._documents = TopicFactor(counts, config.document_prior, config)
        self.words = TopicFactor(counts.T.tocsr(), config.word_prior, config)
        self.words.weights[:] = np.random.default_rng(seed).gamma(
            100, 0.01 / counts.shape[1], self.words.weights.shape
        )

    def train_epoch(self, state: TrainingState, report_progress: ProgressReporter) -> dict[str, Any]:
        if self._config.resets_documents or not state.completed_epochs:
            self._documents.reset_weights()
        self._documents.refine_weights(self.words.padded_weights, self._config.document_steps)
        self.words.refine_weights(self._documents.padded_weights, 1)
        topic_totals = np.einsum("ij->j", self.words.totals, dtype=np.float64)
        normalizers = (
            np.exp(digamma(topic_totals)).clip(1e-15) if self._config.is_variational else topic_totals
        )
        self.words.weights /= normalizers.astype(np.float32)
        return {}


def infer_mixtures(counts: Any, word_weights: Floats, config: TopicConfig) -> Floats:
    """Return each document's p(topic | document), with the topics fixed."""
    if config.topic_count != word_weights.shape[1]:
        raise ValueError("vector_size has changed since the fit; call fit to start again")
    documents = TopicFactor(counts, config.document_prior, config)
    documents.reset_weights()
    documents.refine_weights(copy_padded_matrix(word_weights), _INFERENCE_STEPS)
    return documents.compute_mixtures()
