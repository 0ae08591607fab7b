"""The word2vec loss on one corpus."""

import dataclasses
from contextlib import ExitStack
from typing import Any

import numpy as np

from minent.corpus.corpus import Corpus
from minent.training.communicator import Communicator
from minent.training.config import TrainingConfig
from minent.training.constraints import RowConstraints, scale_row_updates
from minent.training.distributed_trainer import DistributedTrainer, estimate_use_counts
from minent.training.loop import ProgressReporter
from minent.training.native_trainer import LocalTrainer, LossStatistics, SentenceTags, create_core_trainer
from minent.training.state import TrainingState
from minent.training.weights import ModelWeights, PaddedMatrices
from minent.utils.arrays import Indices
from minent.utils.spill import compute_checksum

_FINGERPRINT_TOKEN_COUNT = 50_000
# Training has diverged if the loss exceeds this for each logistic term, where untrained weights have ln 2.
_DIVERGED_LOSS = 1.5
# A high loss on unfamiliar data is not divergence if the data is small or the learning rate is tiny.
_LOSS_ALLOWANCE = 5000
_MAX_SAFE_ALPHA = 1e-3


@dataclasses.dataclass(frozen=True)
class TrainingData:
    """This rank's shard of a corpus.

    Attributes:
        name: What error messages call it.
        single_token_error: See `DataLoader`.
    """

    corpus: Corpus
    name: str
    single_token_error: str | None
    tags: SentenceTags | None = None


class EmbeddingObjective:
    """An `Objective` whose config and vocabulary are fixed when it is created.

    Attributes:
        token_count: The size of the corpus on all ranks.
        epoch_statistics: The statistics of each epoch that it has trained.
    """

    def __init__(
        self,
        weights: ModelWeights,
        config: TrainingConfig,
        constraints: RowConstraints,
        data: TrainingData,
        communicator: Communicator,
    ) -> None:
        self._weights, self._config, self._data, self._communicator = weights, config, data, communicator
        self.epoch_statistics: list[LossStatistics] = []
        weights.prepare_output_layer(config)
        with weights.lock_for_reading():
            self._shapes = self._get_shapes()
            rows = weights.wv.key_table.find_indices(data.corpus.key_table)  # by token id; -1 if unknown
            row_counts = self._count_rows(rows)
            self.token_count = self._check_corpus(row_counts)
            core_trainer = create_core_trainer(weights, config, constraints, rows, data.corpus.total_words)
        self._fingerprint = {"tokens": self.token_count, "counts": compute_checksum(row_counts)}
        if communicator.size == 1:  # otherwise the order depends on the number of ranks
            self._fingerprint["start"] = self._compute_order_checksum(rows)
        self._trainer: LocalTrainer | DistributedTrainer = LocalTrainer(core_trainer, data.corpus, data.tags)
        if communicator.size > 1:
            use_counts = estimate_use_counts(weights, config, row_counts, communicator.size)
            self._trainer = DistributedTrainer(
                self._trainer, config, use_counts, self.token_count, communicator
            )

    def bind_state(self, state: TrainingState) -> None:
        """Check that the ranks agree, and that a resumed run has its original corpus."""
        self._communicator.check_core_binding(self._config.workers)
        if self._communicator.size > 1:
            settings = dataclasses.replace(self._config, workers=None)
            model = (
                settings,
                state.learning_rates,
                state.completed_epochs,
                compute_checksum(self._weights.wv.vectors),
            )
            if any(other != model for other in self._communicator.gather_values(model)):
                raise ValueError(
                    "the ranks have different models; give each the same settings, seed and files"
                )
        state.bind_corpus(self._fingerprint)

    def train_epoch(self, state: TrainingState, report_progress: ProgressReporter) -> dict[str, Any]:
        (seed,) = np.random.SeedSequence([self._config.seed, len(state.history)]).generate_state(1, np.uint64)
        self._check_shapes()  # before the output layer would be resized to the changed vectors
        with ExitStack() as cleanup:
            matrices = cleanup.enter_context(self._weights.borrow_matrices(self._config))
            self._check_shapes()
            self._scale_updates(matrices, state.constraints, cleanup)
            statistics = self._trainer.train_epoch(matrices, state.current_rates, int(seed), report_progress)
            self._check_divergence(statistics, state)
        self.epoch_statistics.append(statistics)
        return {
            "loss": statistics.mean_loss,
            "validation_loss": None,
            "alpha": state.current_rates[1],
            "words": int(statistics.center_count),
        }

    def compute_loss(self) -> float:
        """Return the mean loss. The seed is fixed, so every call scores the same windows and negatives."""
        with self._weights.read_matrices(self._config) as matrices:
            self._check_shapes()
            return self._trainer.train_epoch(matrices, (0, 0), 0, lambda *_: None).mean_loss

    def _scale_updates(
        self, matrices: PaddedMatrices, constraints: RowConstraints, cleanup: ExitStack
    ) -> None:
        cleanup.enter_context(scale_row_updates(matrices.inputs, constraints.word_update_scales))
        cleanup.enter_context(scale_row_updates(matrices.nodes, constraints.node_update_scales))
        if not self._config.tied:
            cleanup.enter_context(scale_row_updates(matrices.outputs, constraints.word_update_scales))

    def _get_shapes(self) -> dict[str, tuple[int, int]]:
        return {name: (len(vectors), vectors.vector_size) for name, vectors in self._weights.vectors.items()}

    def _check_shapes(self) -> None:
        for name, shape in self._get_shapes().items():
            if shape != self._shapes[name]:
                raise RuntimeError(
                    f"model.{name} changed shape during training, from {self._shapes[name]} to {shape}; "
                    "modify it before or after training"
                )

    def _count_rows(self, rows: Indices) -> Indices:
        """Return the occurrences of each word of the vocabulary, on all ranks."""
        counts, is_known = np.zeros(len(self._weights.wv), np.int64), rows >= 0
        counts[rows[is_known]] = self._data.corpus.counts[is_known]
        return self._communicator.sum_array(counts)

    def _check_corpus(self, row_counts: Indices) -> int:
        """Return the token count, if the corpus has something to train on."""
        corpus, name = self._data.corpus, self._data.name
        sizes = np.array([len(corpus), corpus.total_words + corpus.dropped_token_count])
        sentence_count, token_count = self._communicator.sum_array(sizes).tolist()
        if not token_count:
            raise ValueError(f"{name} is empty; if it is an iterator, it may have been read already")
        if sentence_count == token_count and self._data.single_token_error:
            raise ValueError(self._data.single_token_error.format(name))
        if not row_counts.any():
            example = f"; its first is {corpus.key_table.get_keys([0])[0]!r}" if len(corpus.key_table) else ""
            raise ValueError(
                f"{name} has no token of the vocabulary{example}. "
                f"update adds a new token once it has occurred min_count={self._config.min_count} times, "
                "in calls that had something to train"
            )
        return int(token_count)

    def _check_divergence(self, statistics: LossStatistics, state: TrainingState) -> None:
        # The comparison is False for NaN.
        is_bounded = statistics.loss <= _DIVERGED_LOSS * statistics.loss_term_count + _LOSS_ALLOWANCE
        if is_bounded or state.current_rates[0] <= _MAX_SAFE_ALPHA:
            return
        alpha = state.learning_rates[0]
        message = (
            f"training diverged in epoch {state.completed_epochs + 1}, "
            f"at a loss of {statistics.mean_loss:.3g}: "
            f"alpha={alpha} is too high for these settings; start again with alpha={alpha / 4:.2g}"
        )
        self._weights.mark_invalid(f"the model is invalid, because {message}")
        raise ValueError(message)

    def _compute_order_checksum(self, row_by_id: Indices) -> int:
        """Return a checksum of the first known tokens. Unknown ones may have been dropped in reading."""
        corpus, tags = self._data.corpus, self._data.tags
        pieces, remaining_count = [], _FINGERPRINT_TOKEN_COUNT
        first_sentence = 0
        for ids, offsets in corpus.iterate_sentence_blocks(4 * _FINGERPRINT_TOKEN_COUNT):
            rows = row_by_id[ids]
            indices = np.flatnonzero(rows >= 0)[:remaining_count]
            pieces.append(
                np.stack([rows[indices], first_sentence + np.searchsorted(offsets, indices, "right")])
            )
            first_sentence += len(offsets) - 1
            if not (remaining_count := remaining_count - len(indices)):
                break
        rows, sentences = np.hstack(pieces)
        tagged_arrays: list[Any] = [] if tags is None else [tags.rows, *corpus.read_text()]
        return compute_checksum(rows, np.diff(sentences) > 0, *tagged_arrays)
