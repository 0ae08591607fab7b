"""An epoch on several ranks: rounds of local Hogwild training, each followed by an exchange of rows."""

import math

import numpy as np

from minent import _core
from minent.corpus.chunks import iterate_chunks
from minent.training.communicator import Communicator
from minent.training.config import TrainingConfig
from minent.training.exchange import MatrixExchange
from minent.training.loop import ProgressReporter
from minent.training.native_trainer import LocalTrainer, LossStatistics
from minent.training.sampling import compute_keep_probabilities, compute_noise_weights
from minent.training.weights import ModelWeights, PaddedMatrices
from minent.utils.arrays import Doubles, Indices
from minent.utils.threads import resolve_thread_count

# In a round, each thread trains at most this many tokens. More ranks drift apart faster, so need more rounds.
ROUND_TOKENS = 1 << 18
ROUNDS_PER_RANK = 48


def estimate_use_counts(
    weights: ModelWeights, config: TrainingConfig, corpus_counts: Indices, rank_count: int
) -> dict[str, Doubles]:
    """Return how often the other ranks use each row in an epoch, by the matrix's name in `PaddedMatrices`."""
    kept_counts = corpus_counts * compute_keep_probabilities(weights.counts, config.sample)
    input_uses = kept_counts * (1 - 1 / rank_count)
    use_counts = {"inputs": input_uses}
    if config.has_output_vectors:
        noise = compute_noise_weights(weights.counts, config.ns_exponent)
        use_counts["outputs"] = input_uses + config.negative * input_uses.sum() * noise / noise.sum()
    if config.hs and len(weights.output.node_storage):
        node_counts = _core.compute_node_counts(weights.output.tree, np.ceil(kept_counts).astype(np.int64))
        use_counts["nodes"] = node_counts * input_uses.sum() / kept_counts.sum()
    return use_counts


class DistributedTrainer:
    """Has the `train_epoch` of `LocalTrainer`. `token_count` is that of all ranks."""

    def __init__(
        self,
        local_trainer: LocalTrainer,
        config: TrainingConfig,
        use_counts: dict[str, Doubles],
        token_count: int,
        communicator: Communicator,
    ) -> None:
        self._local_trainer, self._config = local_trainer, config
        self._use_counts, self._communicator = use_counts, communicator
        self._exchanges: dict[str, MatrixExchange] = {}
        self._chunk_count = max(communicator.gather_values(local_trainer.chunk_count))
        thread_count = sum(communicator.gather_values(resolve_thread_count(config.workers)))
        round_count = max(
            token_count / (ROUND_TOKENS * thread_count), ROUNDS_PER_RANK * (communicator.size - 1)
        )
        self._rounds_per_chunk = math.ceil(round_count / self._chunk_count)

    def train_epoch(
        self,
        matrices: PaddedMatrices,
        rates: tuple[float, float],
        seed: int,
        report_progress: ProgressReporter,
    ) -> LossStatistics:
        self._exchanges = self._exchanges or self._create_exchanges(matrices)
        for name, exchange in self._exchanges.items():
            exchange.begin_epoch(getattr(matrices, name))
        seed ^= self._communicator.rank << 32
        round_count, total = self._rounds_per_chunk * self._chunk_count, LossStatistics()
        chunk_rates = np.linspace(*rates, self._chunk_count + 1).tolist()
        for index, text in enumerate(iterate_chunks(self._local_trainer.corpus, self._chunk_count, seed)):
            for part in range(self._rounds_per_chunk):
                statistics = self._local_trainer.train_text(
                    text,
                    matrices,
                    chunk_rates[index : index + 2],
                    seed ^ index,
                    lambda *_: None,
                    (part, self._rounds_per_chunk),
                )
                total = total.add_statistics(statistics)
                completed_rounds = index * self._rounds_per_chunk + part + 1
                for exchange in self._exchanges.values():
                    exchange.end_round(completed_rounds, round_count)
                report_progress(completed_rounds / round_count, total.mean_loss)
        return LossStatistics(*self._communicator.sum_array(np.array(total, np.float64)).tolist())

    def _create_exchanges(self, matrices: PaddedMatrices) -> dict[str, MatrixExchange]:
        exchanges = {}
        for name, use_counts in self._use_counts.items():
            matrix = getattr(matrices, name)
            # In the euclidean geometry, the last column holds the bias.
            column_count = matrix.shape[1] if self._config.is_euclidean else self._config.vector_size
            exchanges[name] = MatrixExchange(self._communicator, matrix, column_count, use_counts)
        output_exchange = exchanges.get("outputs") or exchanges.get("nodes")
        if output_exchange is not None and not self._config.is_euclidean:
            exchanges["inputs"].axis = output_exchange.create_principal_axis()
        return exchanges
