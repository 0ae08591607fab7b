"""`Doc2Vec`: gensim's paragraph vectors."""

import dataclasses
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from minent.corpus.corpus import Corpus
from minent.corpus.documents import Documents
from minent.corpus.mapped_file import read_verified
from minent.corpus.token_counts import Pruning
from minent.models.inference import DocumentInferrer
from minent.models.word2vec import Word2Vec
from minent.text.tokenizer import Tokenizer, tokenize_sentence
from minent.training.communicator import Communicator
from minent.training.config import TrainingConfig
from minent.training.constraints import RowConstraints
from minent.training.data_loader import DataLoader, InputFiles, Paths
from minent.training.native_trainer import SentenceTags
from minent.training.objective import EmbeddingObjective, TrainingData
from minent.utils.arrays import Floats, create_random_vectors
from minent.utils.keys import Key
from minent.utils.spill import compute_checksum
from minent.utils.validation import check_flag
from minent.vectors.keyed_vectors import KeyedVectors

_UNTRAINED_WORDS_MESSAGE = (
    "Doc2Vec(dm=0) leaves the word vectors at their random initialization; "
    "train them with dbow_words=1, or query the documents through model.dv"
)
_UNTAGGED_MESSAGE = (
    "untagged documents get the tags 0, 1, 2..., which the model has used already; pass TaggedDocuments"
)


@dataclasses.dataclass
class DocumentLoader:
    workers: int | None
    tokenizer: Tokenizer | None
    single_token_error: str | None = None  # the tag is a context

    def load_corpus(self, data: Any, pruning: Pruning, communicator: Communicator) -> Corpus:
        if isinstance(data, InputFiles):
            return Documents.from_files(data.paths, self.workers, **data.get_options(self.tokenizer))
        return Documents.from_data(data, self.workers, self.tokenizer)


class Doc2Vec(Word2Vec):
    """Document vectors (Le and Mikolov, 2014). Trains at once if it is given data.

    Args:
        documents: `TaggedDocument`s, or any data that `Word2Vec` takes, whose tags are then 0, 1, 2...
        corpus_file: Instead of `documents`: text files with a document on each line.
        dm: 1 for PV-DM, where tags and context predict a word; 0 for PV-DBOW, where tags alone do.
        dm_mean: 1 averages PV-DM's inputs, 0 sums them.
        dbow_words: 1 trains skip-gram word vectors along with PV-DBOW. Otherwise its `wv` stays untrained,
            and refuses similarity queries.
        dm_concat: Must be 0.
        dm_tag_count: Has no effect.
        epochs: Passes over the documents.
        **options: Those of `Word2Vec`, except `validation`, `geometry`, `tied` and `comm`.

    Raises:
        ValueError: If a setting or the data is invalid, or training diverges.

    Examples:
        >>> from minent import TaggedDocument
        >>> documents = [TaggedDocument(["tea", "milk"], ["a"]), TaggedDocument(["soap", "towel"], ["b"])]
        >>> model = Doc2Vec(documents, vector_size=8, min_count=1, sample=0)
        >>> list(model.dv), model.infer_vector(["tea"]).shape
        (['a', 'b'], (8,))
    """

    _KIND = "Doc2Vec"
    _VECTOR_NAMES = ("wv", "dv")
    _EXTRA_SETTING_NAMES = ("dbow_words",)
    _RECORD_NAMES = (*Word2Vec._RECORD_NAMES, "_untagged_checksum")  # noqa: SLF001
    _UNSUPPORTED: ClassVar[dict[str, str]] = {
        "docvecs": "use dv",
        "estimated_lookup_memory": "use 4 bytes x tags x vector_size",
        "save_word2vec_format": "use wv.save_word2vec_format or dv.save_word2vec_format",
    }

    def __init__(
        self,
        documents: Any = None,
        *,
        corpus_file: Paths | None = None,
        dm: int = 1,
        dm_mean: int | None = None,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        epochs: int = 10,
        **options: Any,
    ) -> None:
        if dm_concat:
            raise ValueError("dm_concat is not supported; use dm_mean=1, or dm=0")
        if "sg" in options:
            raise TypeError("Doc2Vec has no sg; dm=0 is the counterpart of skip-gram")
        self.dbow_words = dbow_words
        self._untagged_checksum: int | None = None  # of the documents that are tagged with their numbers
        self._inferrer: DocumentInferrer | None = None
        options.setdefault("cbow_mean", 1 if dm_mean is None else dm_mean)
        options.setdefault("alpha", 0.05 if options["cbow_mean"] or not dm else 0.025)
        super().__init__(
            documents, corpus_file=corpus_file, sg=1 - check_flag("dm", dm), epochs=epochs, **options
        )

    def __repr__(self) -> str:
        kind = "PV-DM" if self.dm else "PV-DBOW"
        return (
            f"<Doc2Vec: {kind}, {len(self.dv):,} tags, {len(self.wv):,} words, {self.vector_size} dimensions>"
        )

    @property
    def dv(self) -> KeyedVectors:
        """The tags' vectors."""
        return self._weights.vectors["dv"]

    @dv.setter
    def dv(self, vectors: KeyedVectors) -> None:
        self._weights.replace_vectors("dv", vectors)

    @property
    def dm(self) -> bool:
        """Whether it is PV-DM."""
        return not self.sg

    @property
    def dbow(self) -> bool:
        """Whether it is PV-DBOW."""
        return bool(self.sg)

    def __getitem__(self, tag: Key | Iterable[Key]) -> Floats:
        """Return the vector of a tag, or else of a word; or a matrix for a list of them."""
        if isinstance(tag, str) or not isinstance(tag, Iterable):
            return self.wv[tag] if isinstance(tag, str) and tag not in self.dv else self.dv[tag]
        return np.array([self[key] for key in tag])

    def infer_vector(
        self,
        doc_words: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """Return the vector of a new document: the same every time, and zero if it has no known word.

        Args:
            doc_words: Its tokens, or a string if the model has a `tokenizer`.
            alpha: The initial learning rate. The default is the model's.
            min_alpha: The final learning rate. The default is the model's.
            epochs: Passes over each document. The default is the model's.

        Raises:
            TypeError: If a document is a string, and the model has no `tokenizer`.
            ValueError: If an unsplit text is given as a token.
        """
        doc_words = tokenize_sentence("doc_words", doc_words, self.tokenizer)
        inferrer, rates, epochs = self._prepare_inference(alpha, min_alpha, epochs)
        rows = inferrer.find_known_rows(doc_words)
        vector: Floats = inferrer.infer_vectors(rows, np.array([0, len(rows)]), rates, epochs)[0]
        return vector

    def infer_vectors(
        self,
        documents: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """Return a row for each document, equal to its `infer_vector`, computed on all workers.

        Args:
            documents: Any data that `fit` takes.
            alpha: The initial learning rate. The default is the model's.
            min_alpha: The final learning rate. The default is the model's.
            epochs: Passes over each document. The default is the model's.

        Raises:
            TypeError: If a document is a string, and the model has no `tokenizer`.
            ValueError: If an unsplit text is given as a token.
        """
        inferrer, rates, epochs = self._prepare_inference(alpha, min_alpha, epochs)
        corpus = Documents.from_data(documents, self.workers, self.tokenizer)
        corpus.check_tokens(self.wv.key_table)
        rows = inferrer.find_rows(corpus.key_table).astype(np.int32)[read_verified(corpus.ids)]
        offsets = np.append(0, np.cumsum(rows >= 0))[corpus.compute_all_offsets()]
        return inferrer.infer_vectors(rows[rows >= 0].view(np.uint32), offsets, rates, epochs)

    def similarity_unseen_docs(
        self,
        doc_words1: Iterable[Key],
        doc_words2: Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> float:
        """Return the cosine of two new documents' vectors.

        Args:
            doc_words1: The first document, as for `infer_vector`.
            doc_words2: The second document.
            alpha: The initial learning rate. The default is the model's.
            min_alpha: The final learning rate. The default is the model's.
            epochs: Passes over each document. The default is the model's.

        Raises:
            TypeError: If a document is a string, and the model has no `tokenizer`.
            ValueError: If an unsplit text is given as a token.
        """
        first, second = (
            self.infer_vector(words, alpha, min_alpha, epochs) for words in (doc_words1, doc_words2)
        )
        return float(self.dv.cosine_similarities(first, [second])[0])

    def _prepare_inference(
        self, alpha: float | None, min_alpha: float | None, epochs: int | None
    ) -> tuple[DocumentInferrer, tuple[float, float], int]:
        config, inferrer = self._create_config(), self._inferrer
        self._weights.check_preconditions(config)
        if inferrer is None or not inferrer.is_current(self._weights, config):
            inferrer = self._inferrer = DocumentInferrer(self._weights, config)
        return (
            inferrer,
            config.resolve_alpha_range(alpha, min_alpha, ("alpha", "min_alpha")),
            config.resolve_epochs(epochs),
        )

    def _create_config(self) -> TrainingConfig:
        self.dbow_words = check_flag("dbow_words", self.dbow_words)
        config = super()._create_config()
        if config.is_euclidean or config.tied or self.comm is not None:
            raise ValueError("Doc2Vec has only geometry='dot' and tied=False, and does not run under MPI")
        return config

    def _create_loader(self, config: TrainingConfig) -> DataLoader:
        return DocumentLoader(config.workers, self.tokenizer)

    def _load_held_out_corpus(self, data: Any) -> Corpus:
        raise TypeError(
            "Doc2Vec has no held-out loss, since new documents have no vectors; "
            "score infer_vectors on your task"
        )

    def _register_corpus(self, corpus: Corpus, old_word_count: int) -> None:
        assert isinstance(corpus, Documents)
        if old_word_count and not corpus.has_tags:
            raise TypeError(_UNTAGGED_MESSAGE)
        if not old_word_count:
            corpus.check_tokens(None)
        self._add_tags(corpus)

    def _create_objective(
        self, data: TrainingData, config: TrainingConfig, constraints: RowConstraints
    ) -> EmbeddingObjective:
        assert isinstance(data.corpus, Documents)
        self._add_tags(data.corpus)
        starts, tags = data.corpus.list_tags_by_sentence()
        data = dataclasses.replace(data, tags=SentenceTags(starts, self.dv.key_table.find_indices(tags)))
        config = config.adapt_to_documents()
        trains_words = self.dm or bool(self.dbow_words)
        if not trains_words:  # with one tag for each document, CBOW's kernel computes the same sums, faster
            config = dataclasses.replace(
                config, window=0, shrink_windows=False, sg=int(len(tags) > len(data.corpus))
            )
        if trains_words or not self.history:
            self._mark_word_vectors(are_trained=trains_words)
        return super()._create_objective(data, config, constraints)

    def _mark_word_vectors(self, *, are_trained: bool) -> None:
        are_meaningful = are_trained or self._warm_start.initial_vectors is not None
        with self.wv.store.lock_for_writing() as table:
            table.untrained_message = None if are_meaningful else _UNTRAINED_WORDS_MESSAGE

    def _add_tags(self, documents: Documents) -> None:
        """Give the new tags vectors. Documents without tags must be the ones that were numbered first."""
        tags = documents.list_distinct_tags()
        new_tags = tags.take(np.flatnonzero(self.dv.key_table.find_indices(tags) < 0))
        checksum = None if documents.has_tags else _compute_documents_checksum(documents)
        if not len(self.dv):
            self._untagged_checksum = checksum
        elif checksum not in (None, self._untagged_checksum):
            # Explicit tags 0, 1, 2... and format 1 files have no checksum, so the sizes are compared.
            has_same_size = not len(new_tags) and documents.total_words == self.corpus_total_words
            if self._untagged_checksum is not None or not has_same_size:
                raise ValueError(f"this is not the corpus of build_vocab or fit: {_UNTAGGED_MESSAGE}")
        if len(new_tags):
            vectors = create_random_vectors(len(new_tags), self.vector_size, [self.seed, len(self.dv), 1])
            with self.dv.store.lock_for_writing() as table:
                table.append_rows(new_tags, vectors, {})


def _compute_documents_checksum(documents: Documents) -> int:
    return compute_checksum(
        read_verified(documents.ids), documents.compute_all_offsets(), *documents.key_table.packed
    )
