"""Documents as a sparse matrix of counts."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from minent.corpus.corpus import Corpus
from minent.corpus.documents import Documents
from minent.corpus.mapped_file import iterate_verified_blocks, read_verified
from minent.text.tokenizer import Tokenizer
from minent.utils.arrays import Indices
from minent.utils.containers import is_sparse
from minent.utils.keys import Keys
from minent.utils.validation import check_available_memory

_MAX_COUNT = 2**31


@dataclass(frozen=True)
class CountMatrix:
    """A user's document-term matrix. The keys are the numbers of its nonempty columns.

    It has the attributes of a `Corpus` that choosing a vocabulary needs.
    """

    matrix: Any  # CSR, with a column for each key
    key_table: Keys
    counts: Indices
    tokenizer: None = None

    @classmethod
    def from_sparse(cls, data: Any) -> CountMatrix:
        if data.ndim != 2:
            raise ValueError(f"the counts have shape {data.shape}; give a row for each document")
        check_available_memory(16 * data.shape[0], f"{data.shape[0]:,} documents", "check the matrix's shape")
        entries = data.tocoo()
        values = entries.data.astype(np.float64)
        if not (is_count := (values >= 0) & (values < _MAX_COUNT) & (values == np.floor(values))).all():
            index = is_count.argmin()
            raise ValueError(
                f"the matrix has {values[index]:g} at row {entries.row[index]}, column {entries.col[index]}, "
                "but counts are whole numbers from 0, as CountVectorizer gives, and not TF-IDF weights"
            )
        is_nonempty = values > 0
        column_numbers, ids = np.unique(entries.col[is_nonempty], return_inverse=True)
        shape = data.shape[0], len(column_numbers)
        matrix = csr_array((values[is_nonempty].astype(np.int64), (entries.row[is_nonempty], ids)), shape)
        return cls(matrix, Keys.from_iterable(column_numbers), matrix.sum(axis=0))

    @property
    def document_count(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def total_words(self) -> int:
        return int(self.counts.sum())

    def to_corpus(self, workers: int | None) -> Corpus:
        """Return a sentence for each row, in which each key occurs as often as its count."""
        matrix = self.matrix
        check_available_memory(8 * self.total_words, f"{self.total_words:,} tokens", "use matrix.sign()")
        ids, offsets = np.repeat(matrix.indices, matrix.data), np.append(0, np.cumsum(matrix.sum(axis=1)))
        return Corpus.from_ids(ids, offsets, keys=self.key_table.as_list, workers=workers)


def build_count_matrix(corpus: Corpus | CountMatrix, words: Keys) -> Any:
    """Return a float32 CSR array with a column for each of `words`.

    `Documents` get a row for each document, even an empty one. Another corpus gets a row for each sentence.
    """
    column_by_id = words.find_indices(corpus.key_table).astype(np.int32)
    if isinstance(corpus, CountMatrix):
        if len(column_by_id) and words.all_strings:
            raise ValueError(
                "the model's keys are strings, so it cannot match a matrix's columns; give tokens"
            )
        columns, offsets = column_by_id[corpus.matrix.indices], corpus.matrix.indptr.copy()
        values = corpus.matrix.data * (columns >= 0)
    else:
        columns = np.concatenate(
            [column_by_id[:0], *(column_by_id[ids] for ids in iterate_verified_blocks(corpus.ids))]
        )
        offsets = (
            corpus.compute_all_offsets()
            if isinstance(corpus, Documents)
            else read_verified(corpus.offsets).copy()
        )
        values = columns >= 0
    matrix = csr_array(
        (values.astype(np.float32), np.maximum(columns, 0), offsets), (len(offsets) - 1, len(words))
    )
    matrix.eliminate_zeros()
    matrix = matrix.tocsc().tocsr()  # sorts each row in linear time
    matrix.sum_duplicates()
    return matrix


def reject_dense_counts(data: Any) -> None:
    """Raise if `data` is a dense matrix that may hold counts or flags instead of ids."""
    is_nested_list = isinstance(data, list) and data and isinstance(data[0], list | tuple | np.ndarray)
    if is_nested_list and len(data[0]) and not isinstance(data[0][0], str):
        with suppress(TypeError, ValueError):  # rows of different lengths are not a matrix
            data = np.array(data)
    if not (isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf" and data.size):
        return
    if 2 * np.count_nonzero(data) < data.size or (data.shape[1] > 2 and data.max() == 1 and data.min() == 0):
        raise ValueError(
            "the matrix is mostly zeros, or only zeros and ones, so it may hold counts or ids; give counts "
            "as a sparse array, scipy.sparse.csr_array(matrix), and ids as Corpus.from_ids(matrix), with "
            "pad=0 if zeros are padding"
        )


def as_documents(
    data: Any, workers: int | None, tokenizer: Tokenizer | None, vocabulary: Keys | None = None
) -> Documents | CountMatrix:
    """Convert the data of a model that needs only each document's counts. `vocabulary` is None in `fit`."""
    if is_sparse(data):
        return CountMatrix.from_sparse(data)
    reject_dense_counts(data)
    documents = Documents.from_data(data, workers, tokenizer)
    documents.check_tokens(vocabulary)
    return documents
