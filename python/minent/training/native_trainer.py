"""The core's trainer, bound to a corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minent import _core
from minent.corpus.chunks import Text, count_chunks, iterate_chunks
from minent.corpus.corpus import Corpus
from minent.training.config import TrainingConfig
from minent.training.constraints import RowConstraints
from minent.training.loop import ProgressReporter
from minent.training.row_rates import compute_row_rates
from minent.training.sampling import compute_keep_probabilities, compute_noise_weights
from minent.training.weights import ModelWeights, PaddedMatrices
from minent.utils.arrays import Indices
from minent.utils.threads import resolve_thread_count


class LossStatistics(NamedTuple):
    """Sums over some training.

    Attributes:
        prediction_count: Pairs in skip-gram, and windows in CBOW.
        loss_term_count: Logistic terms in the loss.
        center_count: Tokens that subsampling kept.
    """

    loss: float = 0
    prediction_count: float = 0
    loss_term_count: float = 0
    center_count: float = 0

    @property
    def mean_loss(self) -> float:
        return self.loss / self.prediction_count if self.prediction_count else float("nan")

    def add_statistics(self, other: LossStatistics) -> LossStatistics:
        return LossStatistics(*(first + second for first, second in zip(self, other, strict=True)))


@dataclass(frozen=True)
class SentenceTags:
    """Sentence s has the document rows `rows[starts[s]:starts[s + 1]]` as further inputs."""

    starts: Indices
    rows: Indices


def create_core_trainer(
    weights: ModelWeights,
    config: TrainingConfig,
    constraints: RowConstraints,
    rows: Indices,
    token_count: int,
) -> _core.Trainer:
    """Return a trainer for a text of `token_count` ids, in which id i is the word in row `rows[i]`."""
    counts = weights.counts
    keep_probabilities = compute_keep_probabilities(counts, config.sample)
    rates = compute_row_rates(counts * keep_probabilities, config)
    frozen_inputs, frozen_outputs = constraints.get_masks(len(counts), config.tied)
    return _core.Trainer(
        rows=rows,
        counts=counts,
        keep_probabilities=keep_probabilities,
        noise_weights=compute_noise_weights(counts, config.ns_exponent) if config.negative else np.zeros(0),
        tree=weights.output.tree if config.hs else np.zeros(0, np.int64),
        frozen_inputs=frozen_inputs,
        frozen_outputs=frozen_outputs,
        rate_classes=rates.classes,
        input_rate_factors=rates.inputs,
        output_rate_factors=rates.outputs,
        dimension=config.vector_size,
        skipgram=bool(config.sg),
        cbow_mean=bool(config.cbow_mean),
        window=config.window,
        shrink_windows=config.shrink_windows and config.context != "any order",
        negative=config.negative,
        exclude_target=config.exclude_target,
        context=config.context,
        euclidean=config.is_euclidean,
        min_error=config.min_error,
        token_count=token_count,
        thread_count=resolve_thread_count(config.workers),
    )


class LocalTrainer:
    """Runs epochs over a corpus on this process's threads, one chunk in memory at a time."""

    def __init__(self, core_trainer: _core.Trainer, corpus: Corpus, tags: SentenceTags | None) -> None:
        self.corpus = corpus
        self.chunk_count = count_chunks(corpus) if tags is None else 1  # tags refer to the whole corpus
        self._core_trainer = core_trainer
        self._tags = tags or SentenceTags(np.zeros(0, np.int64), np.zeros(0, np.int64))

    def train_epoch(
        self,
        matrices: PaddedMatrices,
        rates: tuple[float, float],
        seed: int,
        report_progress: ProgressReporter,
    ) -> LossStatistics:
        """With both learning `rates` 0, it only measures the loss."""
        chunk_rates, total = np.linspace(*rates, self.chunk_count + 1).tolist(), LossStatistics()
        for index, text in enumerate(iterate_chunks(self.corpus, self.chunk_count, seed)):

            def report_chunk_progress(fraction: float, loss: float, index: int = index) -> None:
                report_progress((index + fraction) / self.chunk_count, loss)

            statistics = self.train_text(
                text, matrices, chunk_rates[index : index + 2], seed ^ index, report_chunk_progress
            )
            total = total.add_statistics(statistics)
        return total

    def train_text(
        self,
        text: Text,
        matrices: PaddedMatrices,
        rates: list[float],
        seed: int,
        report_progress: ProgressReporter,
        shard: tuple[int, int] = (0, 1),
    ) -> LossStatistics:
        """`shard` is (i, n), to train only the i-th of n equal shards of the shuffled text."""
        first_rate, last_rate = rates
        statistics = self._core_trainer.train_epoch(
            *text,
            self._tags.starts,
            self._tags.rows,
            list(matrices),
            first_rate,
            last_rate,
            seed,
            report_progress,
            *shard,
        )
        return LossStatistics(*(getattr(statistics, name) for name in LossStatistics._fields))
