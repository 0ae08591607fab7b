"""The one owner of an embedding model's matrices."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minent.formats.state import State
from minent.training.config import TrainingConfig
from minent.training.output_layer import OutputLayer
from minent.utils.arrays import Floats, Indices, allocate_padded_matrix, copy_padded_matrix
from minent.utils.keys import Keys
from minent.utils.locks import ReadWriteLock
from minent.vectors.keyed_vectors import KeyedVectors
from minent.vectors.metrics import get_metric
from minent.vectors.table import VectorTable


class PaddedMatrices(NamedTuple):
    """The weights as the core takes them. In the euclidean geometry, the inputs' last column is the bias."""

    inputs: Floats
    outputs: Floats
    nodes: Floats
    documents: Floats


@dataclass(frozen=True)
class WeightsSnapshot:
    vectors: dict[str, tuple[KeyedVectors, VectorTable]]
    output: OutputLayer
    error_message: str | None


class ModelWeights:
    """The input vectors, the output layer and, for documents, the vectors of the tags.

    A caller holds `lock` for reading while it needs the parts to agree, and for writing while it calls
    `reset`, `add_words` or `restore_snapshot`. An epoch does not hold it, so queries can run beside it.

    Attributes:
        vectors: "wv", and for documents "dv" too.
        is_in_epoch: Whether the trainer is modifying the matrices now.
    """

    def __init__(self, vector_names: tuple[str, ...], config: TrainingConfig) -> None:
        self.lock = ReadWriteLock("the model")
        self.vectors = {name: KeyedVectors(config.vector_size) for name in vector_names}
        self.is_in_epoch = False
        self.reset(config)

    @property
    def wv(self) -> KeyedVectors:
        return self.vectors["wv"]

    @property
    def counts(self) -> Indices:
        return self.wv.store.table.attributes.counts

    @property
    def dv(self) -> KeyedVectors | None:
        return self.vectors.get("dv")

    def get_revision(self) -> list[object]:
        """Return a value that changes whenever `wv` or `dv` does."""
        return [(vectors.store, vectors.store.revision) for vectors in self.vectors.values()]

    def get_output_vectors(self, tied: bool) -> Floats:
        return self.wv.vectors if tied else self.output.word_vectors

    def replace_vectors(self, name: str, vectors: KeyedVectors) -> None:
        with self.lock.lock_for_writing():
            if self.is_in_epoch:
                raise RuntimeError(f"cannot replace model.{name} during a training epoch")
            self.vectors = self.vectors | {name: vectors}

    # ---- the vocabulary ----

    def reset(self, config: TrainingConfig) -> None:
        """Remove all rows. Empty `KeyedVectors` are reused, as in gensim; trained ones stay intact."""
        metric = get_metric("euclidean" if config.is_euclidean else "cosine")
        self.vectors = {name: KeyedVectors(1) if len(old) else old for name, old in self.vectors.items()}
        for vectors in self.vectors.values():
            vectors.store.replace_table(VectorTable.create_empty(config.vector_size, metric))
        self.output = OutputLayer.create_empty(config.vector_size)
        self._error_message: str | None = None

    def add_words(self, keys: Keys, counts: Indices, vectors: Floats, config: TrainingConfig) -> None:
        with self.wv.store.lock_for_writing() as table:
            table.append_rows(keys, vectors, {"count": counts})
        self._resize_output_layer(config)

    def add_counts(self, rows: Indices, counts: Indices) -> None:
        with self.wv.store.lock_for_writing() as table:
            table.attributes.assign_values("count", rows, table.attributes.counts[rows] + counts)

    def check_preconditions(self, config: TrainingConfig) -> None:
        if self._error_message:
            raise RuntimeError(self._error_message)
        if not len(self.wv):
            raise RuntimeError("the model has no vocabulary yet; call build_vocab or fit first")
        if self.output.word_count > len(self.wv):
            raise ValueError("wv has fewer keys than the model was built with; call fit to start again")
        if not config.vector_size == self.wv.vector_size == self.output.vector_size:
            raise ValueError(
                "vector_size has changed since the vocabulary was built; call fit to start again"
            )

    def prepare_output_layer(self, config: TrainingConfig) -> None:
        """Pad a loaded output layer, and give it rows for keys that were added to `wv` directly."""
        if self.output.needs_resize(len(self.wv), config):
            with self.lock.lock_for_writing():
                if self.is_in_epoch:
                    raise RuntimeError("the model is being trained with other settings; wait for that to end")
                self._resize_output_layer(config)

    def _resize_output_layer(self, config: TrainingConfig) -> None:
        if self.output.needs_resize(len(self.wv), config):
            self.output = self.output.resize(self.counts, config)

    # ---- training ----

    @contextmanager
    def borrow_matrices(self, config: TrainingConfig) -> Iterator[PaddedMatrices]:
        """Lend the matrices for one epoch. The vectors stay padded until `release_matrices`."""
        self.prepare_output_layer(config)
        with ExitStack() as cleanup:
            with self.lock.lock_for_writing():  # waits for a save that shares the matrices
                cleanup.callback(setattr, self, "is_in_epoch", False)
                self.is_in_epoch = True
                padded = {
                    name: cleanup.enter_context(vectors.store.borrow_padded_matrix(config.is_euclidean))
                    for name, vectors in self.vectors.items()
                }
                if config.is_euclidean:
                    padded["wv"][:, -1] = self.output.biases
                    cleanup.callback(np.copyto, self.output.biases, padded["wv"][:, -1])
            yield self._collect_matrices(padded["wv"], padded.get("dv"), config)

    @contextmanager
    def read_matrices(self, config: TrainingConfig) -> Iterator[PaddedMatrices]:
        """Provide the words' matrices for evaluation, which must not modify them."""
        self.prepare_output_layer(config)
        with self.lock.lock_for_reading(), self.wv.store.lock_for_reading() as table:
            if self.output.needs_resize(len(table), config):
                raise RuntimeError("another thread added keys to wv during this call")
            inputs = table.buffer.get_padded_matrix(config.is_euclidean)
            if inputs is None:
                inputs = copy_padded_matrix(table.matrix, with_bias=config.is_euclidean)
                if config.is_euclidean:
                    inputs[:, -1] = self.output.biases
            yield self._collect_matrices(inputs, None, config)

    def _collect_matrices(
        self, inputs: Floats, documents: Floats | None, config: TrainingConfig
    ) -> PaddedMatrices:
        unused = allocate_padded_matrix(0, config.vector_size)
        outputs = inputs if config.tied else self.output.word_storage if config.negative else unused
        nodes = self.output.node_storage if config.hs else unused
        return PaddedMatrices(inputs, outputs, nodes, unused if documents is None else documents)

    def release_matrices(self) -> None:
        for vectors in self.vectors.values():
            vectors.store.release_padded_matrix()

    def mark_invalid(self, error_message: str) -> None:
        """Make every query and save raise `error_message`, until `reset` or `restore_snapshot`."""
        self._error_message = error_message
        for vectors in self.vectors.values():
            vectors.store.error_message = error_message

    # ---- snapshots ----

    def create_snapshot(self, *, copy_values: bool) -> WeightsSnapshot:
        """Without `copy_values`, it shares the matrices, so it can undo everything except training."""
        tables = {}
        for name, vectors in self.vectors.items():
            with vectors.store.lock_for_reading(allow_invalid=True) as table:
                tables[name] = vectors, table.copy(None if copy_values else table.matrix)
        return WeightsSnapshot(
            tables, self.output.copy() if copy_values else self.output, self._error_message
        )

    def restore_snapshot(self, snapshot: WeightsSnapshot) -> None:
        for vectors, table in snapshot.vectors.values():
            vectors.store.replace_table(table, snapshot.error_message)
        self.vectors = {name: vectors for name, (vectors, _) in snapshot.vectors.items()}
        self.output, self._error_message = snapshot.output, snapshot.error_message

    def copy_matrices(self) -> dict[str, Floats]:
        """Return the values that training changes, for `assign_matrices`."""
        matrices = {
            name: vectors.vectors for name, vectors in self.vectors.items()
        } | self._get_output_matrices()
        return {name: matrix.copy() for name, matrix in matrices.items()}

    def assign_matrices(self, matrices: dict[str, Floats]) -> None:
        with self.lock.lock_for_writing():
            for name, vectors in self.vectors.items():
                with vectors.store.lock_for_writing() as table:
                    table.replace_matrix(matrices[name])
            for name, matrix in self._get_output_matrices().items():
                matrix[...] = matrices[name]

    def _get_output_matrices(self) -> dict[str, Floats]:
        return {
            "words": self.output.word_vectors,
            "nodes": self.output.node_vectors,
            "biases": self.output.biases,
        }

    # ---- serialization ----

    @contextmanager
    def lock_for_reading(self) -> Iterator[None]:
        """Keep every part from being resized or assigned to."""
        with ExitStack() as locks:
            locks.enter_context(self.lock.lock_for_reading())
            for vectors in self.vectors.values():
                locks.enter_context(vectors.store.lock_for_reading())
            yield

    def get_state(self, *, for_file: bool) -> State:
        """The caller holds `lock_for_reading`. A state for a file is valid only while it does."""
        state = self.wv.get_state(for_file=for_file)
        if "dv" in self.vectors:
            state.arrays |= {
                f"dv.{name}": array
                for name, array in self.vectors["dv"].get_state(for_file=for_file).arrays.items()
            }
        output = self.output if for_file and not self.is_in_epoch else self.output.copy()
        state.arrays |= output.get_arrays()
        return state

    def restore_state(self, state: State) -> None:
        self.vectors["wv"] = KeyedVectors.from_state(state)
        if "dv" in self.vectors:
            self.vectors["dv"] = KeyedVectors.from_state(
                State(state.kind, state.extract_part("dv.").arrays, {}, state.source)
            )
        self.output = OutputLayer.from_state(state)
