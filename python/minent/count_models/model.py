"""What the count models share: their vocabulary settings, their result and their serialization."""

import dataclasses
import inspect
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from minent.corpus.corpus import Corpus, Data
from minent.corpus.counts import CountMatrix
from minent.corpus.vocabulary import (
    MAX_VECTOR_SIZE,
    check_weights_fit,
    describe_empty_vocabulary,
    select_vocabulary,
    sort_by_descending_count,
)
from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State, merge_states
from minent.info import suggest_dimension
from minent.text.tokenizer import Tokenizer, get_tokenizer_state, restore_tokenizer
from minent.training.serialization import find_library_class, reduce_model
from minent.utils.arrays import Floats, Indices
from minent.utils.files import PathLike
from minent.utils.keys import Key, Keys
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_integer
from minent.vectors.keyed_vectors import KeyedVectors
from minent.vectors.table import VectorTable


@dataclasses.dataclass(frozen=True)
class FitResult:
    """`fit` replaces it in one assignment, so a failure changes nothing and no thread sees half of it."""

    wv: KeyedVectors
    history: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    matrices: dict[str, Floats] = dataclasses.field(default_factory=dict)
    tokenizer: Tokenizer | None = None

    @classmethod
    def from_arrays(
        cls,
        keys: Keys,
        counts: Indices,
        vectors: NDArray[Any],
        history: list[dict[str, Any]],
        tokenizer: Tokenizer | None,
        **matrices: Floats,
    ) -> FitResult:
        table = VectorTable(keys, np.array(vectors, np.float32, order="C"), {"count": counts})
        return cls(KeyedVectors.from_table(table), history, matrices, tokenizer)

    def get_matrix(self, name: str) -> Floats:
        if name not in self.matrices:
            raise AttributeError(f"the model has no {name} yet; call fit first")
        return self.matrices[name]

    def get_trained_keys(self, count: int) -> Keys:
        """Return the first `count` keys. A user may have added more to `wv`."""
        return self.wv.key_table.take(np.arange(count))


class CountModel:
    """A subclass stores each argument of its constructor, except the data, as an attribute of that name."""

    _KIND: ClassVar[str]
    _SUPPORTS_AUTOMATIC_SIZE: ClassVar[bool] = False
    _MATRIX_NAMES: ClassVar[tuple[str, ...]] = ()

    vector_size: Any
    min_count: int
    max_final_vocab: int | None
    stop_words: Iterable[Key]
    seed: int
    workers: int | None

    def __init__(self, data: Data | None) -> None:
        self._validate_settings()
        self._result = FitResult(KeyedVectors(self._resolve_vector_size(1)))
        if data is not None:
            self.fit(data)

    def __repr__(self) -> str:
        return f"<{self._KIND}: {len(self.wv):,} words, {self.wv.vector_size} dimensions>"

    @property
    def wv(self) -> KeyedVectors:
        """The words' vectors."""
        return self._result.wv

    @wv.setter
    def wv(self, vectors: KeyedVectors) -> None:
        self._result = dataclasses.replace(self._result, wv=vectors)

    @property
    def history(self) -> list[dict[str, Any]]:
        """A dict for each epoch, with `epoch`, `seconds` and, if the model computes it, `loss`."""
        return self._result.history

    @property
    def tokenizer(self) -> Tokenizer | None:
        """The built-in tokenizer of the fitted corpus, which the model applies to raw text, or None."""
        return self._result.tokenizer

    def fit(self, data: Data) -> Self:
        """Build the vocabulary and train from the start. Return the model."""
        raise NotImplementedError

    def save(self, fname: PathLike, *, include_data: bool = False) -> None:
        """Write the model atomically, in minent's own format.

        Args:
            fname: The path of the file.
            include_data: Has no effect, since the model holds no input.

        Raises:
            RuntimeError: If the model has not been trained.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        with self._get_fitted_result().wv.store.lock_for_reading():
            save_archive(fname, self.get_state())

    @classmethod
    def load(cls, fname: PathLike) -> Self:
        """Return the model in a file from `save`.

        Args:
            fname: The path of the file.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        return cls.from_state(load_archive(fname, (cls._KIND,), None))

    def get_state(self, *, for_file: bool = True) -> State:
        """Return the state for a file, which shares the model's arrays, or else a copy for pickle."""
        self._validate_settings()
        result = self._result
        state = result.wv.get_state(for_file=for_file)
        arrays = state.arrays | {f"fitted.{name}": matrix for name, matrix in result.matrices.items()}
        settings = {name: getattr(self, name) for name in self._list_setting_names()}
        state = State(self._KIND, arrays, state.fields | {"settings": settings, "history": result.history})
        return merge_states(self._KIND, state, get_tokenizer_state(result.tokenizer))

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the model of a state from `get_state`."""
        wv = KeyedVectors.from_state(state)
        matrices = {
            name: state.get_array(f"fitted.{name}", np.float32, None, None)
            for name in cls._MATRIX_NAMES
            if len(wv)
        }
        model = cls.__new__(cls)
        vars(model).update({name: state.fields["settings"][name] for name in cls._list_setting_names()})
        vars(model).update(_result=FitResult(wv, state.fields["history"], matrices, restore_tokenizer(state)))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_model(self, self.get_state(for_file=False), [*self._list_setting_names(), "_result"])

    @classmethod
    def _list_setting_names(cls) -> list[str]:
        return list(inspect.signature(find_library_class(cls)).parameters)[1:]

    def _validate_settings(self) -> None:
        if self.vector_size != "auto" or not self._SUPPORTS_AUTOMATIC_SIZE:
            self.vector_size = check_integer("vector_size", self.vector_size, 1, MAX_VECTOR_SIZE)
        self.min_count = check_integer("min_count", self.min_count, 0)
        if self.max_final_vocab is not None:
            self.max_final_vocab = check_integer("max_final_vocab", self.max_final_vocab, 1)
        self.stop_words = [] if self.stop_words is None else list(Keys.from_iterable(self.stop_words).as_list)
        self.seed = check_integer("seed", self.seed, 0)
        resolve_thread_count(self.workers)
        self.workers = None if self.workers is None else int(self.workers)

    def _resolve_vector_size(self, word_count: int) -> int:
        return suggest_dimension(word_count) if self.vector_size == "auto" else int(self.vector_size)

    def _get_fitted_result(self) -> FitResult:
        if not len((result := self._result).wv):
            raise RuntimeError("the model is not trained yet; call fit first")
        return result

    def _select_vocabulary(self, corpus: Corpus | CountMatrix, matrix_count: int) -> tuple[Keys, Indices]:
        """Return the words by descending count, if `matrix_count` matrices of their vectors fit."""
        self._validate_settings()
        allowed = np.flatnonzero(Keys.from_iterable(self.stop_words).find_indices(corpus.key_table) < 0)
        if corpus.total_words and not len(allowed):
            raise ValueError("every token is a stop word")
        keys, counts = corpus.key_table.take(allowed), corpus.counts[allowed]
        if not len(selected := select_vocabulary(keys, counts, self.min_count, self.max_final_vocab, None)):
            raise ValueError(describe_empty_vocabulary(keys, counts, self.min_count, self.max_final_vocab))
        check_weights_fit(len(selected), matrix_count * self._resolve_vector_size(len(selected)))
        selected = sort_by_descending_count(selected, counts)
        return keys.take(selected), counts[selected]
