"""The `init=` and `freeze=` arguments: the vectors that a model starts from, and those that it keeps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from minent.formats.state import State, get_key_arrays
from minent.training.constraints import Mask
from minent.training.state import TrainingState
from minent.utils.arrays import Floats, create_random_vectors
from minent.utils.keys import Key, Keys
from minent.vectors.errors import MissingKeyError
from minent.vectors.keyed_vectors import KeyedVectors
from minent.vectors.table import VectorTable

# True stands for every key that has a vector already.
FrozenKeys = bool | Iterable[Key]


def validate_frozen_keys(freeze: FrozenKeys) -> bool | Keys:
    if isinstance(freeze, bool):
        return freeze
    if isinstance(freeze, str) or not isinstance(freeze, Iterable):
        raise TypeError(f"freeze={freeze!r:.40} must be a list of keys, or True for all the old ones")
    keys = Keys.from_iterable(freeze)
    return keys if len(keys) else False


def create_frozen_mask(vocabulary: Keys, freeze: bool | Keys, tags: KeyedVectors | None) -> Mask:
    """Return the mask of the frozen rows. `tags` are the model's documents, which cannot be frozen."""
    mask = np.full(len(vocabulary), freeze is True)
    if isinstance(freeze, Keys):
        rows = vocabulary.find_indices(freeze)
        if len(missing := np.flatnonzero(rows < 0)):
            (key,) = freeze.get_keys(missing[:1])
            if tags is not None and key in tags.key_to_index:
                raise ValueError(
                    "freeze takes words, not tags; a tag's vector moves only if a new document has it"
                )
            raise MissingKeyError(key, vocabulary)
        mask[rows] = True
    return mask


@dataclass(frozen=True)
class WarmStart:
    initial_vectors: KeyedVectors | None = None
    freeze: bool | Keys = False

    @classmethod
    def from_arguments(cls, init: Any, freeze: FrozenKeys) -> WarmStart:
        """`init` may also be a model."""
        vectors = getattr(init, "wv", init)
        if not isinstance(vectors, KeyedVectors | None):
            raise TypeError(
                "init must be KeyedVectors; open a file with KeyedVectors.load or load_word2vec_format"
            )
        return cls(vectors, validate_frozen_keys(freeze))

    def resolve_vector_size(self, requested: int | Literal["auto"] | None) -> int:
        """Return the requested size, or else that of the initial vectors, or else 100."""
        if self.initial_vectors is None:
            return 100 if requested is None or requested == "auto" else requested
        size = self.initial_vectors.vector_size
        if requested not in (None, size):
            raise ValueError(f"vector_size={requested!r}, but init's vectors have {size}; leave it out")
        return size

    def compute_initialized_mask(self, keys: Keys) -> Mask:
        """Return whether each key has an initial vector."""
        if self.initial_vectors is None:
            return np.zeros(len(keys), bool)
        return self.initial_vectors.store.table.match_keys(keys) >= 0

    def check_overlap(self, keys: Keys) -> None:
        if self.initial_vectors is not None and not self.compute_initialized_mask(keys).any():
            raise ValueError(f"init has no key of the vocabulary, such as {keys.get_keys([0])[0]!r:.40}")

    def create_vectors(self, keys: Keys, vector_size: int, seed: list[int]) -> Floats:
        """Return each key's initial vector, or a random one."""
        vectors = create_random_vectors(len(keys), vector_size, seed)
        if self.initial_vectors is not None:
            with self.initial_vectors.store.lock_for_reading() as table:
                rows = table.match_keys(keys)
                vectors[rows >= 0] = table.matrix[rows[rows >= 0]]
        return vectors

    def find_frozen_rows(self, vocabulary: Keys, tags: KeyedVectors | None) -> Mask:
        """Return the rows that `fit` and `train` keep fixed."""
        freeze = self.freeze
        if freeze is True:
            if not (mask := self.compute_initialized_mask(vocabulary)).any():
                raise ValueError("freeze=True keeps the vectors of init, but there is no init")
            return mask
        if isinstance(freeze, Keys):  # the data may lack some keys of init, which is no error
            freeze = freeze.take(
                np.flatnonzero(
                    (vocabulary.find_indices(freeze) >= 0) | ~self.compute_initialized_mask(freeze)
                )
            )
        return create_frozen_mask(vocabulary, freeze, tags)

    def get_state(self, vocabulary: Keys | None) -> State:
        """With a `vocabulary`, only the initial vectors of its keys and of the frozen keys are included."""
        state = State("WarmStart", {}, {"freeze_all": self.freeze is True})
        frozen_keys = self.freeze if isinstance(self.freeze, Keys) else Keys.from_iterable([])
        if len(frozen_keys):
            state.arrays |= get_key_arrays("freeze", frozen_keys)
        if self.initial_vectors is not None:
            with self.initial_vectors.store.lock_for_reading() as table:
                rows = np.arange(len(table))
                if vocabulary is not None:
                    rows = np.union1d(table.match_keys(vocabulary), table.match_keys(frozen_keys))
                    rows = rows[rows >= 0]
                state.arrays |= get_key_arrays("init.keys", table.keys.take(rows))
                state.arrays["init.vectors"] = table.matrix[rows]
        return state

    @classmethod
    def from_state(cls, state: State, vocabulary: Keys, last_run: TrainingState | None) -> WarmStart:
        # Format 1 has the frozen keys only if its last run was its first.
        if "freeze_all" not in state.fields:
            if last_run is None or last_run.completed_epochs != len(last_run.history):
                return cls()
            return cls(None, vocabulary.take(np.flatnonzero(last_run.constraints.frozen_inputs)))
        freeze = state.get_keys("freeze") if "freeze.bytes" in state.arrays else state.fields["freeze_all"]
        if "init.vectors" not in state.arrays:
            return cls(None, freeze)
        keys = state.get_keys("init.keys")
        table = VectorTable(keys, state.get_array("init.vectors", np.float32, len(keys), None))
        return cls(KeyedVectors.from_table(table), freeze)
