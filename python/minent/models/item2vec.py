"""`Item2Vec`: word2vec for baskets and sessions."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from minent.corpus.baskets import as_baskets, is_event_table, read_delimited_baskets
from minent.corpus.corpus import Corpus
from minent.corpus.counts import reject_dense_counts
from minent.corpus.token_counts import Pruning
from minent.formats.sniffing import is_archive_file
from minent.models import item_evaluation
from minent.models.log_probabilities import compute_logits
from minent.models.word2vec import Word2Vec
from minent.text.tokenizer import Tokenizer
from minent.training.communicator import Communicator
from minent.training.config import TrainingConfig
from minent.training.data_loader import DataLoader, InputFiles, TextLoader
from minent.utils.arrays import Doubles
from minent.utils.containers import is_pandas, is_sparse
from minent.utils.keys import Key, check_key_iterable, is_key
from minent.utils.validation import check_flag, check_integer, check_real
from minent.vectors.errors import MissingKeyError
from minent.vectors.metrics import find_top_k_indices


@dataclasses.dataclass
class BasketLoader:
    """Reads an event table by its `columns`, and any other data as baskets."""

    columns: dict[str, Any]
    header: bool | None
    ordered: bool | None
    workers: int | None
    tokenizer: Tokenizer | None
    single_token_error: str | None = (
        "every basket of {} has a single item; check the group column, or the separators"
    )

    def load_corpus(self, data: Any, pruning: Pruning, communicator: Communicator) -> Corpus:
        source, encoding = (data.paths, data.encoding) if isinstance(data, InputFiles) else (data, "utf-8")
        has_columns = any(column is not None for column in self.columns.values())
        is_table_path = has_columns and isinstance(source, str | os.PathLike) and not is_archive_file(source)
        if is_table_path or is_event_table(source):
            data = Corpus.from_frame(
                source, header=self.header, encoding=encoding, workers=self.workers, **self.columns
            )
        elif isinstance(data, InputFiles):
            data = self._read_basket_files(data)
        elif is_sparse(data):
            if self.ordered:
                raise TypeError("a sparse matrix has no order of items, but the model is ordered; give lists")
            data = as_baskets(data, self.workers)
        elif has_columns and (
            isinstance(data, dict) or (isinstance(data, list) and data and isinstance(data[0], dict))
        ):
            raise TypeError("events must be a table, not dicts; give pandas.DataFrame(events)")
        elif isinstance(self.columns["group"], int) and not isinstance(data, Corpus | str | os.PathLike):
            raise TypeError(
                "group= numbers a table's column; give pandas.DataFrame(events), whose labels count from 0, "
                "or baskets as Corpus.from_sentences(baskets)"
            )
        else:
            reject_dense_counts(data)
        return TextLoader(self.workers, self.tokenizer).load_corpus(data, pruning, communicator)

    def _read_basket_files(self, files: InputFiles) -> Corpus | InputFiles:
        """Return delimited baskets as a corpus. Spaces separate other items, even in a .csv file."""
        options = files.get_options(self.tokenizer)
        if not any(map(options.get, ("tokenizer", "lowercase", "text_column", "document_per_file"))):
            if (baskets := read_delimited_baskets(files.paths, files.encoding, self.workers)) is not None:
                return baskets
            options = options | {"text_column": False}
        return InputFiles(files.paths, options)


def _list_weighted_items(items: Any) -> tuple[list[Key], Doubles]:
    if is_pandas(items) and items.ndim == 1 and items.dtype.kind == "f":
        items = items.to_dict()
    elif (
        is_pandas(items)
        and items.ndim == 1
        and items.dtype.kind in "iu"
        and (items.index.name or items.index.dtype.kind not in "iu")
    ):
        raise TypeError(
            "items is a Series of integers with an index; give .tolist(), or for weights, .to_dict()"
        )
    keys = [items] if is_key(items) else list(check_key_iterable(items))
    if not isinstance(items, Mapping):
        return keys, np.ones(len(keys))
    return keys, np.array([check_real(f"items[{key!r}]", items[key], -1e30, 1e30) for key in keys])


class Item2Vec(Word2Vec):
    """Vectors of items that occur together. Trains at once if it is given data.

    Args:
        data: Baskets, as any data that `Word2Vec` takes, a file with a delimited basket on each line, or a
            sparse matrix of counts; or an event table (pandas, polars, Arrow, CSV or Parquet). `fit`,
            `update`, `resume` and `evaluate` take the same.
        group: The table's column of baskets, sessions or users. A column is a name, or a number from 1.
        item: Its column of items.
        order: Its column of times or positions, if there is one.
        header: Whether a CSV file of events has a header. By default it is detected.
        ordered: Whether earlier items predict later ones. Otherwise any item of a basket predicts any other.
            By default, it is whether the data was read with an order column.
        window: The maximum number of earlier items that predict one. Without an order, each item is paired
            with up to twice this many of its basket, drawn again in each epoch.
        epochs: Passes over the data.
        negative: Noise items for each prediction.
        min_count: Keys that occur less often are left out.
        sample: Keys that make up a greater fraction of the data are subsampled. 0 keeps all.
        sg: 1 for skip-gram, 0 for CBOW.
        **options: Those of `Word2Vec`.

    Raises:
        ValueError: If a setting or the data is invalid, or training diverges.

    Examples:
        >>> baskets = [["tea", "milk"], ["soap", "towel"]] * 100
        >>> model = Item2Vec(baskets, vector_size=8)
        >>> model.recommend(["tea"], topn=1)[0][0]
        'milk'
    """

    _KIND = "Item2Vec"
    _EXTRA_SETTING_NAMES = ("group", "item", "order", "header", "ordered")

    def __init__(
        self,
        data: Any = None,
        *,
        group: str | int | None = None,
        item: str | int | None = None,
        order: str | int | None = None,
        header: bool | None = None,
        ordered: bool | None = None,
        window: int = 3,
        epochs: int = 30,
        negative: int = 10,
        min_count: int = 1,
        sample: float = 0,
        sg: int = 1,
        **options: Any,
    ) -> None:
        self.group, self.item, self.order, self.header, self.ordered = group, item, order, header, ordered
        super().__init__(
            data,
            window=window,
            epochs=epochs,
            negative=negative,
            min_count=min_count,
            sample=sample,
            sg=sg,
            **options,
        )

    def __repr__(self) -> str:
        return f"<Item2Vec: {len(self.wv):,} items, {self.vector_size} dimensions>"

    def recommend(
        self, items: Key | Iterable[Key] | Mapping[Key, float], topn: int = 10
    ) -> list[tuple[Key, float]]:
        """Return the likeliest other items of the basket, or if ordered the next ones, with probabilities.

        The best come first, and `items` themselves are left out.
        The items have equal weight; with an order, only the last `window` count, and later ones more. Unknown
        items are skipped.

        Args:
            items: One item or a list of them. A mapping, or a Series of floats, multiplies each item's weight
                by its value. With a negative value, which marks a dislike, the scores are differences of
                probabilities.
            topn: The number of results.

        Raises:
            KeyError: If all items are unknown.
            ValueError: If `items` is empty.
        """
        config, topn = self._create_config(), check_integer("topn", topn, 1)
        history, history_weights = _list_weighted_items(items)
        if not history:
            raise ValueError(
                "items is empty; "
                "the most popular items are those with the highest wv.get_vecattr(key, 'count')"
            )
        with self._weights.lock_for_reading():
            self._weights.check_preconditions(config)
            keys, trained_count = self.wv.key_table, self._weights.output.word_count or len(self.wv)
            history_rows = np.array(list(map(keys.find, history)), np.int64)
            is_known = (history_rows >= 0) & (history_rows < trained_count)
            if not is_known.any():
                raise MissingKeyError(history[0], keys)
            query_rows = history_rows = history_rows[is_known]
            query_weights = history_weights[is_known]
            if self.ordered:  # in proportion to how often training's random radius reaches each position
                query_rows, query_weights = query_rows[-config.window :], query_weights[-config.window :]
                query_weights *= np.arange(config.window - len(query_rows), config.window) + 1.0
            if not query_weights.any():
                raise ValueError("the weights of the known items are all 0")
            logits = compute_logits(self._weights, config, query_rows)

        candidate_count = logits.shape[1] - len(np.unique(history_rows))
        if not candidate_count:
            return []
        logits[:, history_rows] = -np.inf
        exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
        row_scales = query_weights / np.abs(query_weights).sum() / exponentials.sum(axis=1)
        probabilities = row_scales.astype(np.float32) @ exponentials
        probabilities[history_rows] = -2
        best_rows = find_top_k_indices(probabilities, min(topn, candidate_count))
        return list(zip(keys.get_keys(best_rows), probabilities[best_rows].tolist(), strict=True))

    def evaluate(
        self, held_out: Any, *, topn: int = 10, train: Any = None
    ) -> dict[str, item_evaluation.Scores]:
        """Return hit rate and NDCG at `topn`, for "model", "popularity" and, with `train`, "co-occurrence".

        One item of a held-out basket is the query for another; with an order, each item is the query for the
        next. A pair with an unknown item is a miss.

        Args:
            held_out: Baskets or events that the model was not trained on.
            topn: The length of each list of recommendations.
            train: The training data, from which the co-occurrence baseline is counted.

        Returns:
            For each name, an object with the attributes `hit_rate` and `ndcg`.

        Raises:
            ValueError: If `held_out` has no item of the model, or no basket with two different items.
        """
        config, topn, ordered = self._create_config(), check_integer("topn", topn, 1), bool(self.ordered)
        with self._weights.lock_for_reading():
            self._weights.check_preconditions(config)
            keys, counts = self.wv.key_table, self._weights.counts
            corpus = self._convert_key_types(self._load_held_out_corpus(held_out))
            if (keys.find_indices(corpus.key_table) < 0).all():
                raise ValueError("the held-out data has no item of the model")
            scorers: dict[str, item_evaluation.Scorer] = {
                "model": partial(compute_logits, self._weights, config),
                "popularity": item_evaluation.create_popularity_scorer(counts),
            }
            if train is not None:
                training_corpus = self._convert_key_types(self._load_held_out_corpus(train))
                scorers["co-occurrence"] = item_evaluation.create_cooccurrence_scorer(
                    training_corpus, keys, counts, ordered
                )
            return {
                name: item_evaluation.evaluate_scorer(scorer, corpus, keys, topn, ordered)
                for name, scorer in scorers.items()
            }

    def _create_config(self) -> TrainingConfig:
        self.ordered = None if self.ordered is None else bool(check_flag("ordered", self.ordered))
        config = dataclasses.replace(super()._create_config(), exclude_target=False)
        return dataclasses.replace(config, context="before" if self.ordered else "any order")

    def _create_loader(self, config: TrainingConfig) -> DataLoader:
        columns = {"group": self.group, "item": self.item, "order": self.order}
        return BasketLoader(columns, self.header, self.ordered, config.workers, self.tokenizer)

    def _register_corpus(self, corpus: Corpus, old_word_count: int) -> None:
        if self.ordered is None:
            self.ordered = corpus.has_order
