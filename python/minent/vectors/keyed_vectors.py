"""`KeyedVectors`: gensim's interface to a `VectorStore`. Each method locks the store and delegates."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from minent.formats import word_lists
from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State
from minent.text.diagnostics import reject_unsplit_texts
from minent.utils.arrays import MAX_DIMENSION, Floats, Indices
from minent.utils.containers import as_array
from minent.utils.files import PathLike
from minent.utils.keys import Key, Keys, as_ordered_keys, check_key_iterable, is_key
from minent.utils.validation import UnsupportedAttributesMixin, check_integer
from minent.vectors import alignment, evaluation, queries, serialization
from minent.vectors.metrics import COSINE, get_metric, normalize_rows, normalize_vector
from minent.vectors.neighbors import NO_NEIGHBOR, find_neighbors, iterate_triples
from minent.vectors.queries import Ranking, Term, Terms
from minent.vectors.store import VectorStore
from minent.vectors.table import VectorTable, align_rows, validate_keyed_rows, validate_vectors
lazy from minent.formats.word_pairs import read_pairs

_KINDS_WITH_VECTORS = (
    "KeyedVectors", "Word2Vec", "Item2Vec", "Node2Vec", "Doc2Vec", "PMIVectors", "LSA", "PLSA", "LDA",
)  # fmt: skip


class KeyedVectors(UnsupportedAttributesMixin):
    """Vectors by string or integer key, with gensim's queries and file methods.

    Get one from `model.wv`, `from_arrays`, `load` or `load_word2vec_format`. The constructor makes an empty
    one, ready for `add_vectors`. `wv[key]` returns a vector, `wv[keys]` a matrix, and `wv[key] = vector`
    replaces or adds one. Any number of threads may read and modify it at once.

    Args:
        vector_size: The length of each vector.
        count: Has no effect.
        dtype: Must be float32.
        mapfile_path: Has no effect.

    Attributes:
        NO_NEIGHBOR: The index that `neighbors` returns where a key has no further neighbor.

    Examples:
        >>> wv = KeyedVectors.from_arrays(["tea", "coffee", "soap"], [[1, 0], [0.8, 0.6], [0, 1]])
        >>> [(key, round(cosine, 2)) for key, cosine in wv.most_similar("tea")]
        [('coffee', 0.8), ('soap', 0.0)]
    """

    NO_NEIGHBOR: ClassVar[int] = NO_NEIGHBOR
    _UNSUPPORTED: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("index2entity", "index2word"), "use index_to_key"),
        **dict.fromkeys(("init_sims", "vectors_norm"), "use get_normed_vectors()"),
        **dict.fromkeys(("log_accuracy", "log_evaluate_word_pairs"), "use what the evaluate methods return"),
        "add_lifecycle_event": "use the model's `comment` for a note",
        "allocate_vecattrs": "use set_vecattr, which allocates the attribute itself",
        "intersect_word2vec_format": "use Word2Vec(init=KeyedVectors.load_word2vec_format(path))",
        "resize_vectors": "use add_vectors",
        "similarity_unseen_docs": "use n_similarity",
        "vectors_lockf": "use Word2Vec(init=wv, freeze=keys), or model.update(data, freeze=keys)",
        "vocab": "use key_to_index and get_vecattr",
        "wmdistance": "use an optimal-transport library such as POT on get_vectors(words, norm=True)",
        "word_vec": "use get_vector",
        "words_closer_than": "use closer_than",
    }

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: None = None
    ) -> None:
        _check_dtype(dtype)
        vector_size = check_integer("vector_size", vector_size, 1, MAX_DIMENSION)
        self.store = VectorStore(VectorTable.create_empty(vector_size))

    @classmethod
    def from_arrays(cls, keys: Iterable[Key], vectors: ArrayLike) -> Self:
        """Return a copy of a matrix, with a key for each row.

        Args:
            keys: Distinct strings or integers, or a mapping from each key to its row.
            vectors: A matrix. A dict or a pandas object is matched by key.

        Raises:
            ValueError: If a key is repeated, the lengths differ, or a value is not finite.
        """
        return cls.from_table(VectorTable(*validate_keyed_rows(keys, vectors)))

    @classmethod
    def from_table(cls, table: VectorTable) -> Self:
        """Wrap a table without copying it. This is for minent's own models."""
        vectors = cls(table.vector_size)
        vectors.store.replace_table(table)
        return vectors

    def __repr__(self) -> str:
        return f"<KeyedVectors: {len(self):,} keys, {self.vector_size} dimensions>"

    # ---- keys ----

    @property
    def key_table(self) -> Keys:
        """The keys in packed form. This is for minent's own models."""
        return self.store.table.keys

    @property
    def index_to_key(self) -> list[Key]:
        """The keys, in the order of the rows, as a read-only list."""
        return self.key_table.as_list

    @property
    def key_to_index(self) -> dict[Key, int]:
        """Each key's row, as a read-only dict."""
        return self.key_table.index_by_key

    def __len__(self) -> int:
        return len(self.store.table)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return self.store.table.find_row(key) >= 0

    def has_index_for(self, key: Key) -> bool:
        """Return `key in wv`.

        Args:
            key: A string or an integer.
        """
        return key in self

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Return the key's row. If all keys are strings, an integer is itself a row.

        If most of those strings spell integers, an integer is ambiguous, and raises KeyError.

        Args:
            key: A string or an integer.
            default: The row to return for a missing key.

        Raises:
            KeyError: If the key is ambiguous, or is missing and there is no `default`.
        """
        return self.store.table.get_row(key, default)

    def get_indices(self, keys: Iterable[Key], default: int | None = None) -> Indices:
        """Return the row of each key, as `get_index` does.

        Args:
            keys: The keys to look up.
            default: The row to return for a missing key.

        Raises:
            KeyError: If a key is missing and there is no `default`.
        """
        return self.store.table.get_rows(keys, default)

    # ---- vectors ----

    @property
    def vector_size(self) -> int:
        """The length of each vector."""
        return self.store.table.vector_size

    @property
    def vectors(self) -> Floats:
        """A row for each key: contiguous float32, read-only. Assign to it, or to `wv[key]`, to change it."""
        with self.store.lock_for_reading(allow_invalid=True) as table:
            return table.matrix

    @vectors.setter
    def vectors(self, values: ArrayLike) -> None:
        matrix = validate_vectors(values, len(self))
        with self.store.lock_for_writing() as table:
            if len(matrix) != len(table):
                raise RuntimeError("another thread added keys during the assignment to wv.vectors")
            table.replace_matrix(matrix)
            table.untrained_message = None

    @property
    def vectors_lockf(self) -> None:
        """Raises AttributeError, so that gensim's way to freeze vectors is never silently ignored."""
        raise AttributeError(f"vectors_lockf is not supported: {self._UNSUPPORTED['vectors_lockf']}")

    @vectors_lockf.setter
    def vectors_lockf(self, values: object) -> None:
        _ = self.vectors_lockf

    @property
    def metric(self) -> str:
        """What queries rank by: "cosine", or "euclidean", whose similarity is the negated distance."""
        return self.store.table.metric.name

    @metric.setter
    def metric(self, name: str) -> None:
        with self.store.lock_for_writing() as table:
            table.metric = get_metric(name)

    @property
    def norms(self) -> Floats:
        """The norm of each vector."""
        with self.store.lock_for_reading() as table:
            return table.indexed.norms

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms` now, instead of in the first query.

        Args:
            force: Has no effect, since the norms are never stale.
        """
        _ = self.norms

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> Floats:
        """Return one key's vector, or a matrix for a list of keys."""
        if isinstance(key_or_keys, str) or not isinstance(key_or_keys, Iterable):
            return self.get_vector(key_or_keys)
        return self.get_vectors(key_or_keys)

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """Return a read-only copy of the key's vector.

        Args:
            key: A string or an integer.
            norm: Returns a writable vector of norm 1 instead.

        Raises:
            KeyError: If a key is missing.
        """
        vector = self.store.copy_vector(key)
        if norm:
            return normalize_vector(vector)
        vector.setflags(write=False)  # a write to the copy would be lost silently
        return vector

    def get_vectors(
        self, keys: Iterable[Key], norm: bool = False, default: ArrayLike | None = None
    ) -> Floats:
        """Return a new matrix with a row for each key.

        Args:
            keys: The keys to look up.
            norm: Scales each row to norm 1.
            default: A number or a vector to use for a missing key.

        Raises:
            KeyError: If a key is missing and there is no `default`.
        """
        with self.store.lock_for_reading() as table:
            if default is None:
                matrix = table.matrix[table.get_rows(keys)]
            else:
                rows = table.get_rows(keys, -1)
                matrix = np.full((len(rows), table.vector_size), default, np.float32)
                matrix[rows >= 0] = table.matrix[rows[rows >= 0]]
        return normalize_rows(matrix) if norm else matrix

    def get_normed_vectors(self) -> Floats:
        """Return a copy of `vectors` with rows of norm 1. Zero rows stay zero."""
        with self.store.lock_for_reading() as table:
            return normalize_rows(table.matrix)

    def get_mean_vector(
        self,
        keys: Iterable[Term],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """Return the weighted mean of the keys' vectors. It is zero if no key is present.

        Args:
            keys: Keys, or raw vectors.
            weights: A weight for each. The default is 1.
            pre_normalize: Under cosine, scales the keys' vectors to norm 1 first.
            post_normalize: Scales the result to norm 1.
            ignore_missing: Skips missing keys.

        Raises:
            KeyError: If a key is missing and `ignore_missing` is false.
            ValueError: If the only key is an unsplit text.
        """
        with self.store.lock_for_reading() as table:
            keys = queries.list_terms(keys)
            terms = queries.resolve_terms(table, keys, -1 if ignore_missing else None)
            if len(terms) == 1:
                reject_unsplit_texts(keys, table.keys)
            weight_list = (
                None if weights is None else queries.check_weights(np.ravel(weights).tolist(), len(terms))
            )
            mean = queries.compute_mean_vector(
                table, terms, weight_list, pre_normalize and table.metric.is_cosine
            )
        return normalize_vector(mean) if post_normalize else mean

    # ---- attributes ----

    @property
    def expandos(self) -> dict[str, NDArray[Any]]:
        """Each attribute's values, in the order of the rows."""
        with self.store.lock_for_reading(allow_invalid=True) as table:
            return table.attributes.get_writable_columns()

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """Return an attribute of a key.

        Args:
            key: A string or an integer.
            attr: The name of the attribute, such as "count".

        Raises:
            KeyError: If the key or the attribute is missing.
        """
        table = self.store.table
        row = table.get_row(key)
        return table.attributes.get_value(attr, row)

    def set_vecattr(self, key: Key, attr: str, val: object) -> None:
        """Set an attribute of a key. Keys that have not been given one have 0.

        Args:
            key: A string or an integer.
            attr: The name of the attribute.
            val: Its value for this key.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_writing() as table:
            table.attributes.assign_values(attr, table.get_row(key), val)

    def order_by_frequency(self) -> Indices:
        """Return the row indices in order of descending count."""
        with self.store.lock_for_reading() as table:
            return table.attributes.order_by_frequency()

    # ---- modification ----

    def __setitem__(self, keys: Key | Iterable[Key], weights: ArrayLike) -> None:
        """Replace or add the vector of a key, or of each of a list of keys."""
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        table = self.store.table
        # An integer that `wv[key]` would read as a row index replaces that row.
        resolved = [
            table.keys.get_keys([row])[0] if (row := table.find_row(key)) >= 0 else key
            for key in as_ordered_keys(keys)
        ]
        self.add_vectors(resolved, weights, replace=True)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add one key, unless it is present, and return its row.

        Args:
            key: A string or an integer.
            vector: Its vector.

        Raises:
            ValueError: If a vector has the wrong length, or a value that is not finite.
        """
        self.add_vectors([key], np.reshape(vector, (1, -1)))
        return self.key_table.find(key)

    def add_vectors(
        self,
        keys: Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Add keys with their vectors.

        Args:
            keys: Distinct strings or integers.
            weights: A matrix with a row for each key.
            extras: Each attribute's values for these keys, by the attribute's name.
            replace: Whether keys that are present get the new vectors.

        Raises:
            ValueError: If a vector has the wrong length, or a value that is not finite.
        """
        if is_key(keys):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        distinct_keys, matrix = validate_keyed_rows(keys, weights, self.vector_size)
        key_count = len(distinct_keys)
        columns = {
            name: np.array(as_array(name, align_rows(values, keys, distinct_keys)))
            for name, values in (extras or {}).items()
        }
        for name, values in columns.items():
            if values.shape != (key_count,):
                raise ValueError(f"extras[{name!r}] has shape {values.shape}, but there are {key_count} keys")
        with self.store.lock_for_writing() as table:
            table.add_rows(distinct_keys, matrix, columns, replace)

    def unit_normalize_all(self) -> None:
        """Scale every vector to norm 1."""
        with self.store.lock_for_writing() as table:
            table.replace_matrix(normalize_rows(table.matrix))

    def sort_by_descending_frequency(self) -> Self:
        """Raises NotImplementedError, since it would misalign a model. `subset` returns a sorted copy."""
        raise NotImplementedError("use wv.subset(sorted(wv, key=lambda key: -wv.get_vecattr(key, 'count')))")

    # ---- copies ----

    def take_rows(self, rows: Indices) -> Self:
        """Return a copy of the given rows, with their attributes."""
        with self.store.lock_for_reading() as table:
            return self.from_table(table.take_rows(rows))

    def subset(self, keys: Iterable[Key]) -> Self:
        """Return a copy with only these keys, in this order, and their attributes. Repeats count once.

        Args:
            keys: The keys to keep.

        Raises:
            KeyError: If a key is missing.
        """
        rows = self.get_indices(keys)
        first_occurrences = np.sort(np.unique(rows, return_index=True)[1])
        return self.take_rows(rows[first_occurrences])

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """Return the `subset` of those keys that are present.

        Args:
            keys: The keys to keep.
            allow_inference: Has no effect.
            copy_vecattrs: Whether to copy attributes, such as the counts.
        """
        subset = self.subset(key for key in check_key_iterable(keys) if key in self)
        table = subset.store.table
        return (
            subset
            if copy_vecattrs
            else self.from_table(VectorTable(table.keys, table.matrix, {}, table.metric))
        )

    # ---- similarity queries ----

    @overload
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Ranking: ...
    @overload
    def most_similar(
        self, positive: Terms = None, negative: Terms = None, *, topn: None, restrict_vocab: int | None = None
    ) -> Floats: ...
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Ranking | Floats:
        """Return the keys nearest, by `metric`, to the sum of the positive terms minus the negative ones.

        Args:
            positive: A key or vector, or a list of keys, vectors and `(key or vector, weight)` pairs.
            negative: The same, with a default weight of -1.
            topn: The number of keys to return. None returns every row's similarity as an array.
            clip_start: The first row to search.
            clip_end: The row before which the search ends.
            restrict_vocab: Searches only this many most frequent keys.
            indexer: An object whose `most_similar(vector, topn)` answers instead.

        Returns:
            Pairs of a key and its similarity, best first, without the keys of the query.

        Raises:
            KeyError: If a key is missing.
            ValueError: If there is no term.
        """
        raw_terms, weights = queries.parse_weighted_terms(positive, negative)
        row_range = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        with self.store.lock_for_query() as table:
            terms = queries.resolve_terms(table, raw_terms)
            query = queries.build_query(table, terms, weights)
            if topn is None:
                return queries.compute_similarities(table, query, row_range)
            if indexer is not None:
                return list(indexer.most_similar(table.metric.prepare_rows(query[None])[0], topn))
            frequent_rows = table.attributes.find_most_frequent(restrict_vocab)
            rows = row_range if frequent_rows is None else frequent_rows
            return queries.find_most_similar(table, query, terms, rows, topn)

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Ranking | Floats:
        """Return `most_similar` by 3CosMul (Levy and Goldberg, 2014), which multiplies the cosines.

        Args:
            positive: Keys or vectors that the results should resemble.
            negative: Keys or vectors that they should not resemble.
            topn: The number of keys to return. None returns every row's score as an array.
            restrict_vocab: Searches only this many most frequent keys. The default is all.

        Raises:
            KeyError: If a key is missing.
            ValueError: If `positive` is empty.
        """
        positives, negatives = queries.list_terms(positive, "fiu"), queries.list_terms(negative, "fiu")
        if not positives:
            raise ValueError("cannot compute similarity with no input")
        with self.store.lock_for_query() as table:
            terms = queries.resolve_terms(table, positives + negatives)
            frequent_rows = None if topn is None else table.attributes.find_most_frequent(restrict_vocab)
            rows = slice(restrict_vocab or None) if frequent_rows is None else frequent_rows
            scores = queries.compute_cosmul_scores(table, terms, len(positives), rows)
            return scores if topn is None else queries.rank_scores(table, scores, rows, terms, topn)

    def similar_by_key(self, key: Key, topn: int = 10, restrict_vocab: int | None = None) -> Ranking:
        """Return `most_similar` for one key.

        Args:
            key: A string or an integer.
            topn: The number of results.
            restrict_vocab: Searches only this many most frequent keys. The default is all.

        Raises:
            KeyError: If a key is missing.
        """
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int = 10, restrict_vocab: int | None = None) -> Ranking:
        """Return `most_similar` for one key.

        Args:
            word: The key.
            topn: The number of results.
            restrict_vocab: Searches only this many most frequent keys. The default is all.

        Raises:
            KeyError: If a key is missing.
        """
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """Return `most_similar` for one vector.

        Args:
            vector: A vector of length `vector_size`.
            topn: The number of results.
            restrict_vocab: Searches only this many most frequent keys. The default is all.

        Raises:
            ValueError: If a vector has the wrong length, or a value that is not finite.
        """
        return self.most_similar([as_array("vector", vector)], topn=topn, restrict_vocab=restrict_vocab)

    def similarity(self, w1: Key, w2: Key) -> float:
        """Return the cosine of two keys' vectors, or under the euclidean metric their negated distance.

        Args:
            w1: The first key.
            w2: The second key.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            matrix = table.matrix
            return table.metric.compare_pair(matrix[table.get_row(w1)], matrix[table.get_row(w2)])

    def n_similarity(self, ws1: Iterable[Term], ws2: Iterable[Term]) -> float:
        """Return the similarity of the mean vectors of two lists of keys.

        Args:
            ws1: The first list. Missing keys are skipped.
            ws2: The second list.

        Raises:
            ZeroDivisionError: If a list is empty, as in gensim.
        """
        term_lists = queries.list_terms(ws1), queries.list_terms(ws2)
        if not all(term_lists):
            raise ZeroDivisionError("At least one of the passed list is empty.")  # as in gensim
        with self.store.lock_for_query() as table:
            first, second = (self.get_mean_vector(terms, pre_normalize=False) for terms in term_lists)
            return table.metric.compare_pair(first, second)

    def distance(self, w1: Key, w2: Key) -> float:
        """Return 1 - cosine, or the euclidean distance.

        Args:
            w1: The first key.
            w2: The second key.

        Raises:
            KeyError: If a key is missing.
        """
        return self.store.table.metric.convert_distance(self.similarity(w1, w2))

    def distances(self, word_or_vector: Key | ArrayLike, other_words: Iterable[Key] = ()) -> Floats:
        """Return the `distance` from one key or vector to each of many keys.

        Args:
            word_or_vector: The key or vector to measure from.
            other_words: The keys to measure to. The default is all.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            query = queries.build_query(table, queries.resolve_terms(table, [word_or_vector]), [1])
            rows = table.get_rows(other_words)
            similarities = queries.compute_similarities(table, query, rows if len(rows) else slice(None))
            return table.metric.convert_distance(similarities)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Floats:
        """Return the cosine of a vector with each row of a matrix.

        Args:
            vector_1: The vector.
            vectors_all: The matrix.

        Raises:
            ValueError: If the vector's length differs from that of the rows.
        """
        vector, matrix = as_array("vector_1", vector_1, np.float32), as_array("vectors_all", vectors_all)
        if vector.shape != matrix.shape[-1:]:
            raise ValueError(f"the vector has shape {vector.shape}, and the matrix {matrix.shape}")
        flat_cosines = COSINE.compare_rows(
            matrix.reshape(-1, len(vector)).astype(np.float32, copy=False), vector
        )
        cosines: Floats = flat_cosines.astype(np.result_type(np.float32, matrix)).reshape(matrix.shape[:-1])[
            ()
        ]
        return cosines

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Return the one of `keys_list` that is nearest to `key1`.

        Args:
            key1: The query.
            keys_list: The candidates.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            query = table.matrix[table.get_row(key1)]
            return keys_list[
                int(queries.compute_similarities(table, query, table.get_rows(keys_list)).argmax())
            ]

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Return the keys that are nearer to `key1` than `key2` is, in the order of the rows.

        Args:
            key1: The query.
            key2: The key whose distance is the limit.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            return table.keys.get_keys(queries.find_closer_rows(table, key1, key2))

    def rank(self, key1: Key, key2: Key) -> int:
        """Return the rank of `key2` among the neighbors of `key1`, from 1.

        Args:
            key1: The query.
            key2: The key to rank.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            return len(queries.find_closer_rows(table, key1, key2)) + 1

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[tuple[float, Key]]:
        """Return `(similarity to the mean, key)` pairs, best first. It warns of missing keys.

        Args:
            words: The keys to rank.
            use_norm: Scales their vectors to norm 1 first.

        Raises:
            ValueError: If none of the words is a key.
        """
        words = queries.list_terms(words)
        known_words = [word for word in words if word in self]
        if not known_words:
            raise ValueError("cannot select a word from an empty list: none of the words is a key")
        if missing_words := [word for word in words if word not in self]:
            warnings.warn(f"these words are not keys, and are ignored: {missing_words}", stacklevel=2)
        with self.store.lock_for_query() as table:
            centralities = queries.compute_centralities(table, table.get_rows(known_words), use_norm)
        pairs = zip(centralities.tolist(), known_words, strict=True)
        return sorted(pairs, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """Return the key that is furthest from the mean of them all.

        Args:
            words: The keys to compare. Missing ones are skipped, with a warning.

        Raises:
            ValueError: If none of the words is a key.
        """
        return self.rank_by_centrality(words)[-1][1]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Return the similarity of two keys, divided by the sum of the first one's `topn` best.

        Args:
            wa: The first key.
            wb: The second key.
            topn: The number of neighbors of `wa` to sum over.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query():
            total = sum(similarity for _, similarity in self.similar_by_key(wa, topn))
            return self.similarity(wa, wb) / total if total else 0.0

    def neighbors(
        self,
        keys: Iterable[Key] | None = None,
        *,
        topn: int = 10,
        min_similarity: float | None = None,
        among: Iterable[Key] | None = None,
    ) -> tuple[Indices, Floats]:
        """Return the exact nearest keys, by `metric`, of many keys at once. A key is not its own neighbor.

        Args:
            keys: The keys to query. The default is all.
            topn: The number of neighbors of each.
            min_similarity: Neighbors below this similarity are left out.
            among: Only these keys can be neighbors.

        Returns:
            The arrays `indices` and `similarities`, of shape (keys, topn), best first. An entry without a
            neighbor holds `NO_NEIGHBOR`, which is past the end of any array, and NaN.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            query_rows = None if keys is None else table.get_rows(keys)
            candidate_rows = None if among is None else np.unique(table.get_rows(among))
            return find_neighbors(table, query_rows, candidate_rows, topn, min_similarity)

    def neighbor_rows(
        self,
        keys: Iterable[Key] | None = None,
        *,
        topn: int = 10,
        min_similarity: float | None = None,
        among: Iterable[Key] | None = None,
    ) -> Iterator[tuple[Key, Key, float]]:
        """Return `neighbors` as `(key, neighbor, similarity)` rows, without the empty entries.

        Args:
            keys: The keys to query. The default is all.
            topn: The number of neighbors of each.
            min_similarity: Neighbors below this similarity are left out.
            among: Only these keys can be neighbors.

        Raises:
            KeyError: If a key is missing.
        """
        with self.store.lock_for_query() as table:
            query_rows = None if keys is None else table.get_rows(keys)
            query_keys = None if query_rows is None else table.keys.get_keys(query_rows)
            neighbors = self.neighbors(query_keys, topn=topn, min_similarity=min_similarity, among=among)
            return iterate_triples(table.keys, query_rows, *neighbors)

    # ---- comparing two spaces ----

    def align_to(self, other: KeyedVectors) -> Self:
        """Return a copy, rotated so that the keys it shares with `other` lie nearest to their vectors there.

        Similarities within it do not change.

        Args:
            other: The vectors to align with.

        Raises:
            ValueError: If the two differ in `vector_size`, or share too few keys.
        """
        target = self._copy_shared_rows(other)
        with self.store.lock_for_query() as table:
            return self.from_table(alignment.align_table(table, target))

    def drift(
        self, other: KeyedVectors, topn: int | None = 20, *, min_count: int = 0
    ) -> list[tuple[Key, float]]:
        """Return the shared keys that lie furthest from their vectors in `other` after `align_to`.

        Args:
            other: The vectors to compare with.
            topn: The number of keys to return. None returns all.
            min_count: Leaves out rarer keys, which move most by chance.

        Returns:
            Pairs of a key and its distance, furthest first.

        Raises:
            ValueError: If `align_to` fails, or `min_count` is given and the keys have no counts.
        """
        target = self._copy_shared_rows(other)
        with self.store.lock_for_query() as table:
            aligned = alignment.align_table(table, target)
        rows, distances = alignment.compute_drift(aligned, target)
        if check_integer("min_count", min_count, 0):
            if "count" not in aligned.attributes.columns:
                raise ValueError(
                    f"min_count={min_count} needs counts, which these vectors lack; load them with fvocab"
                )
            is_frequent = aligned.attributes.counts[rows] >= min_count
            rows, distances = rows[is_frequent], distances[is_frequent]
        order = np.argsort(-distances, kind="stable")[: topn and check_integer("topn", topn, 0)]
        return list(zip(aligned.keys.get_keys(rows[order]), distances[order].tolist(), strict=True))

    def _copy_shared_rows(self, other: KeyedVectors) -> VectorTable:
        """Copy the rows of `other` that have our keys, since holding two locks at once could deadlock."""
        if not isinstance(other, KeyedVectors):
            raise TypeError(f"expected KeyedVectors, such as model.wv, not {type(other).__name__}")
        with other.store.lock_for_query() as table:
            rows = table.match_keys(self.key_table)
            return table.take_rows(np.unique(rows[rows >= 0]))

    # ---- evaluation ----

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[evaluation.Section]]:
        """Return the accuracy on questions of the form "a is to b as c is to d".

        Args:
            analogies: A file of lines "a b c d", under lines ": section".
            restrict_vocab: Uses only this many most frequent keys.
            case_insensitive: Matches words in any letter case.
            dummy4unknown: Counts a question with a missing word as incorrect. Otherwise it is skipped.
            similarity_function: "most_similar" or "most_similar_cosmul".
            encoding: The file's encoding.

        Returns:
            The accuracy, and a dict of `section`, `correct` and `incorrect` for each section and the total.

        Raises:
            ValueError: If a line of the file is malformed.
        """
        sections = word_lists.read_questions(analogies, encoding)
        with self.store.lock_for_query() as table:
            vocabulary = evaluation.EvaluationVocabulary(table, restrict_vocab, case_insensitive)
            return evaluation.score_analogies(vocabulary, sections, dummy4unknown, similarity_function)

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str | None = None,
        encoding: str = "utf-8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Return the correlation of the vectors' similarities with given scores.

        Args:
            pairs: A table with two words and a score on each line.
            delimiter: The character between the columns. By default it is detected.
            encoding: The file's encoding.
            restrict_vocab: Uses only this many most frequent keys.
            case_insensitive: Matches words in any letter case.
            dummy4unknown: Gives a pair with a missing word a similarity of 0. Otherwise it is skipped.

        Returns:
            SciPy's Pearson and Spearman results, and the percentage of pairs with a missing word.

        Raises:
            ValueError: If a line is malformed, or fewer than two pairs have both words among the keys.
        """
        scored_pairs = read_pairs(pairs, delimiter, encoding)
        with self.store.lock_for_query() as table:
            vocabulary = evaluation.EvaluationVocabulary(table, restrict_vocab, case_insensitive)
            return evaluation.score_pairs(vocabulary, scored_pairs, dummy4unknown)

    # ---- files ----

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool | None = None,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Self:
        """Read word2vec's text or binary format, GloVe's, or fastText's .vec. Keys are strings.

        Args:
            fname: The file, which may end in .gz, .bz2, .xz, .zst or .zip.
            fvocab: A file of words and counts. Without it, the keys have no "count" attribute.
            binary: Whether the vectors are raw floats. By default this is detected.
            encoding: The keys' encoding.
            unicode_errors: "replace" or "ignore" reads keys that were truncated within a character.
            limit: Reads only this many rows.
            datatype: Must be float32.
            no_header: The first line is a row, even if it looks like a header.

        Returns:
            The vectors.

        Raises:
            ValueError: If a row is malformed, or the file has another format. The message names it.
        """
        _check_dtype(datatype)
        table = serialization.read_word2vec_files(
            fname,
            fvocab,
            binary=binary,
            no_header=no_header,
            limit=check_integer("limit", limit, 1) if limit else None,
            encoding=encoding,
            unicode_errors=unicode_errors,
        )
        return cls.from_table(table)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write word2vec's text or binary format, atomically. Integer keys are written as digits.

        Args:
            fname: The file, which is compressed if it ends in .gz, .bz2, .xz, .zst or .zip.
            fvocab: A second file, for each key and its `sort_attr`.
            binary: Writes raw floats.
            total_vec: The number of rows for the header, if more are to be appended.
            write_header: False gives GloVe's format.
            prefix: Text to put before each key.
            append: Adds to the end of the files.
            sort_attr: Rows go in descending order of this attribute, if the keys have it.

        Raises:
            ValueError: If the format cannot hold a key, such as one with a space.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        with self.store.lock_for_reading() as table:
            row_count = len(table) if total_vec is None else total_vec
            serialization.write_word2vec_files(
                table,
                fname,
                fvocab,
                binary=bool(binary),
                header_row_count=row_count if write_header else None,
                prefix=prefix,
                append=append,
                sort_attribute=sort_attr,
            )

    def save(self, fname: PathLike) -> None:
        """Write keys, vectors and attributes to one file in minent's own format, atomically.

        Args:
            fname: The path of the file.

        Raises:
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        with self.store.lock_for_reading():
            save_archive(fname, self.get_state())

    @classmethod
    def load(cls, fname: PathLike, mmap: Literal["r"] | None = None) -> Self:
        """Return the vectors in a file from `save`, or in a saved model.

        Args:
            fname: The path of the file.
            mmap: "r" opens the file at once, shares its memory with other processes and skips the checksums.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        return cls.from_state(load_archive(fname, _KINDS_WITH_VECTORS, mmap))

    def get_state(self, *, for_file: bool = True) -> State:
        """Return the state for a file, which shares our arrays, or else an independent one for pickle."""
        with self.store.lock_for_reading() as table:
            return serialization.get_table_state(table if for_file else table.copy(), for_file)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the vectors of a state from `get_state`."""
        return cls.from_table(serialization.restore_table(state))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.get_state(for_file=False),)


def _check_dtype(dtype: DTypeLike) -> None:
    if np.dtype(dtype) != np.float32:
        raise ValueError(
            f"vectors are float32, not {np.dtype(dtype)}; convert a copy: wv.vectors.astype(...)"
        )
