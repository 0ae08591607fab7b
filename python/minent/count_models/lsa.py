"""`LSA`: the truncated SVD of the TF-IDF matrix."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from minent.corpus.corpus import Data
from minent.corpus.counts import as_documents, build_count_matrix
from minent.count_models.model import CountModel, FitResult
from minent.count_models.svd import compute_truncated_svd, multiply_sparse
from minent.utils.arrays import Floats
from minent.utils.keys import Key
from minent.utils.threads import resolve_thread_count


def _weight_by_tf_idf(counts: Any, idf: Floats) -> Any:
    """Replace the counts with (1 + ln count) * idf, in rows of norm 1, and return the matrix."""
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    lengths = np.diff(counts.indptr)
    norms = np.sqrt(np.add.reduceat(weights * weights, counts.indptr[:-1][lengths > 0]))
    counts.data = weights / np.repeat(norms, lengths[lengths > 0])
    return counts


class LSA(CountModel):
    """Latent semantic analysis. Each sentence of the data is a document.

    Args:
        data: Any data that `Word2Vec` takes, or a sparse document-term matrix of counts, whose column numbers
            are the keys. With it, the model trains at once.
        vector_size: The number of components.
        min_count: Tokens that occur less often are left out.
        max_final_vocab: Raises `min_count` until at most this many tokens are left.
        stop_words: Tokens to leave out.
        seed: For the randomized SVD.
        workers: Threads to use. The default is every usable core.

    Attributes:
        wv: Each word's row of V S, where U S V' is the TF-IDF matrix.

    Examples:
        >>> documents = [["tea", "milk", "sugar"], ["soap", "towel", "bath"]] * 10
        >>> model = LSA(documents, vector_size=2)
        >>> model.document_vectors.shape, model.transform([["tea"]]).shape
        ((20, 2), (1, 2))
    """

    _KIND = "LSA"
    _MATRIX_NAMES = ("document_vectors", "components", "_idf")

    def __init__(
        self,
        data: Data | None = None,
        *,
        vector_size: int = 100,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        stop_words: Iterable[Key] = (),
        seed: int = 1,
        workers: int | None = None,
    ) -> None:
        self.vector_size, self.seed, self.workers = vector_size, seed, workers
        self.min_count, self.max_final_vocab, self.stop_words = min_count, max_final_vocab, stop_words
        super().__init__(data)

    @property
    def document_vectors(self) -> Floats:
        """Each document's row of U S, as `transform` gives it."""
        return self._result.get_matrix("document_vectors")

    @property
    def components(self) -> Floats:
        """V', with a row for each component. Beyond the matrix's rank, rows are zero."""
        return self._result.get_matrix("components")

    def fit(self, data: Data) -> Self:
        """Build the vocabulary and decompose the matrix. Return the model.

        Args:
            data: Documents: any data that `Word2Vec` takes, or a sparse document-term matrix of counts.

        Raises:
            ValueError: If `vector_size` exceeds the number of documents or of words.
        """
        documents = as_documents(data, self.workers, self.tokenizer)
        keys, counts = self._select_vocabulary(documents, matrix_count=4)
        matrix = build_count_matrix(documents, keys)
        if self.vector_size > min(matrix.shape):
            raise ValueError(
                f"vector_size={self.vector_size} is too high for {matrix.shape[0]:,} documents of "
                f"{len(keys):,} words; at most {min(matrix.shape)} works"
            )
        document_frequencies = np.bincount(matrix.indices, minlength=len(keys))
        idf = (1 + np.log((1 + matrix.shape[0]) / (1 + document_frequencies))).astype(np.float32)
        matrix = _weight_by_tf_idf(matrix, idf)
        thread_count = resolve_thread_count(self.workers)
        values, vectors = compute_truncated_svd(matrix, self.vector_size, self.seed, thread_count)
        document_vectors = multiply_sparse(matrix, vectors, thread_count)
        self._result = FitResult.from_arrays(
            keys,
            counts,
            vectors * values,
            [],
            documents.tokenizer,
            document_vectors=document_vectors,
            components=vectors.T,
            _idf=idf[None],
        )
        return self

    def transform(self, data: Data) -> Floats:
        """Return a vector for each document.

        Args:
            data: Documents: any data that `Word2Vec` takes, or a sparse document-term matrix of counts.

        Raises:
            RuntimeError: If the model has not been trained.
        """
        result = self._get_fitted_result()
        components, (idf,) = result.matrices["components"], result.matrices["_idf"]
        keys = result.get_trained_keys(len(idf))
        counts = build_count_matrix(as_documents(data, self.workers, result.tokenizer, keys), keys)
        return multiply_sparse(
            _weight_by_tf_idf(counts, idf), components.T, resolve_thread_count(self.workers)
        )
