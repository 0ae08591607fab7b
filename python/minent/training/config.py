"""The hyperparameters of a model, validated."""

import functools
from dataclasses import dataclass, replace
from typing import Any

from minent.corpus.vocabulary import MAX_VECTOR_SIZE
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_choice, check_flag, check_integer, check_real

MAX_NEGATIVE = 10_000
MAX_ALPHA = 1
MAX_EPOCHS = 10_000_000
_PLAIN_TYPES = frozenset({bool, int, float, str, type(None)})


def choose_default_alpha(sg: int, hs: int, cbow_mean: int) -> float:
    """Return the best rate for analogies and similarity together. docs/benchmarks.md has the measurements."""
    if not sg and not cbow_mean:
        return 0.025
    return 0.05 if sg or hs else 0.075


@dataclass(frozen=True)
class TrainingConfig:
    """`Word2Vec` documents the fields. A model's attributes may change, so each call makes a new config.

    Attributes:
        context: The tokens that predict a token: those "around" it, "before" it, or in "any order".
        exclude_target: Whether a token is never its own negative, as in word2vec.c.
        min_error: CBOW applies only a sample of the terms whose error is smaller, without bias.
        has_row_rates: Whether a word's learning rate depends on its count. That lowers the accuracy on
            analogies with a Huffman tree.
    """

    vector_size: int
    alpha: float
    min_alpha: float
    window: int
    shrink_windows: bool
    min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sorted_vocab: int
    sample: float
    sg: int
    cbow_mean: int
    hs: int
    negative: int
    ns_exponent: float
    epochs: int
    seed: int
    workers: int | None
    geometry: str
    tied: bool
    patience: int | None
    context: str = "around"
    exclude_target: bool = True
    min_error: float = 0.15
    has_row_rates: bool = True

    @property
    def is_euclidean(self) -> bool:
        return self.geometry == "euclidean"

    @property
    def has_output_vectors(self) -> bool:
        """Whether negative sampling needs a matrix of its own."""
        return self.negative > 0 and not self.tied

    def adapt_to_documents(self) -> TrainingConfig:
        """Return a copy without the options that speed up words but make documents less accurate."""
        return replace(self, has_row_rates=False, min_error=0)

    def resolve_alpha_range(
        self, first: float | None, last: float | None, names: tuple[str, str]
    ) -> tuple[float, float]:
        """Return one call's first and last learning rate. `names` are those of its arguments."""
        first = self.alpha if first is None else check_real(names[0], first, 0, MAX_ALPHA)
        return first, min(self.min_alpha, first) if last is None else check_real(names[1], last, 0, MAX_ALPHA)

    def resolve_epochs(self, epochs: int | None) -> int:
        return self.epochs if epochs is None else check_integer("epochs", epochs, 1, MAX_EPOCHS)


def _check_optional_count(name: str, value: Any) -> int | None:
    return None if value is None else check_integer(name, value, 1)


def _check_workers(name: str, value: Any) -> int | None:
    resolve_thread_count(value)
    return None if value is None else int(value)


def _check_geometry(name: str, value: Any) -> str:
    check_choice(name, value, ("dot", "euclidean"))
    return str(value)


_VALIDATORS: dict[str, Any] = {
    "vector_size": lambda name, value: check_integer(name, value, 1, MAX_VECTOR_SIZE),
    "window": lambda name, value: check_integer(name, value, 1, 2**31 - 1),
    "sample": lambda name, value: check_real(name, value or 0, 0),
    "negative": lambda name, value: check_integer(name, value, 0, MAX_NEGATIVE),
    "ns_exponent": lambda name, value: check_real(name, value, -100, 100),
    "epochs": lambda name, value: check_integer(name, value, 1, MAX_EPOCHS),
    "workers": _check_workers,
    "geometry": _check_geometry,
    **dict.fromkeys(("alpha", "min_alpha"), lambda name, value: check_real(name, value, 0, MAX_ALPHA)),
    **dict.fromkeys(("min_count", "seed"), lambda name, value: check_integer(name, value, 0)),
    **dict.fromkeys(("sg", "hs", "cbow_mean", "sorted_vocab"), check_flag),
    **dict.fromkeys(("shrink_windows", "tied"), lambda name, value: bool(check_flag(name, value))),
    **dict.fromkeys(("max_vocab_size", "max_final_vocab", "patience"), _check_optional_count),
}
SETTING_NAMES = tuple(_VALIDATORS)


def create_config(values: list[Any]) -> TrainingConfig:
    """Return the config of the values of `SETTING_NAMES`, or raise an error that names an invalid one."""
    is_plain = _PLAIN_TYPES.issuperset(map(type, values))
    return (_validate_settings if is_plain else _validate_settings.__wrapped__)(*values)


@functools.lru_cache(typed=True)  # `infer_vector` needs a config for every document
def _validate_settings(*values: Any) -> TrainingConfig:
    settings = {
        name: _VALIDATORS[name](name, value) for name, value in zip(SETTING_NAMES, values, strict=True)
    }
    is_euclidean = settings["geometry"] == "euclidean"
    if not settings["hs"] and not settings["negative"]:
        raise ValueError("hs=0 and negative=0 leave nothing to train; set hs=1 or negative=5")
    if settings["hs"] and (settings["tied"] or is_euclidean):
        option = "tied=True" if settings["tied"] else "geometry='euclidean'"
        raise ValueError(
            f"{option} needs an output vector for each word, which a Huffman tree lacks; set hs=0"
        )
    if is_euclidean and not settings["sg"]:
        raise ValueError("geometry='euclidean' scores pairs of words, so it needs sg=1")
    return TrainingConfig(**settings, exclude_target=not is_euclidean, has_row_rates=not settings["hs"])
