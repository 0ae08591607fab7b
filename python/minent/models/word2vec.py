"""`Word2Vec`: gensim's interface to the parts in `minent.training`."""

import dataclasses
import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np

from minent import _core
from minent.corpus.corpus import Corpus, Data
from minent.corpus.token_counts import Pruning
from minent.corpus.vocabulary import TrimRule, check_weights_fit
from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State, merge_states
from minent.info import suggest_dimension
from minent.models.log_probabilities import predict_center_words
from minent.text.tokenizer import Tokenizer, get_tokenizer_state, restore_tokenizer, tokenize_sentence
from minent.training.callbacks import (
    Checkpointing,
    EarlyStopping,
    GensimCounters,
    ProgressBar,
    UserCallbacks,
    Validation,
    validate_user_callbacks,
)
from minent.training.communicator import LOCAL, Communicator
from minent.training.config import SETTING_NAMES, TrainingConfig, choose_default_alpha, create_config
from minent.training.constraints import Mask, RowConstraints
from minent.training.data_loader import DataLoader, Paths, TextLoader, resolve_input
from minent.training.loop import TrainingCallback, run_training
from minent.training.mpi import MpiCommunicator
from minent.training.objective import EmbeddingObjective, TrainingData
from minent.training.serialization import find_library_class, reduce_model
from minent.training.state import TrainingState
from minent.training.transaction import Transaction
from minent.training.vocabulary import PendingCounts, VocabularyChange, count_tokens, plan_vocabulary_change
from minent.training.warm_start import FrozenKeys, WarmStart, create_frozen_mask, validate_frozen_keys
from minent.training.weights import ModelWeights
from minent.utils.arrays import Floats, Indices
from minent.utils.files import PathLike, check_mappable_path, check_writable, expand_path
from minent.utils.keys import Key, Keys
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import PACKAGE_DIRECTORY, UnsupportedAttributesMixin, check_integer, check_real
from minent.vectors.keyed_vectors import KeyedVectors


class Word2Vec(UnsupportedAttributesMixin):
    """Word vectors by CBOW or skip-gram. Trains at once if it is given data.

    Args:
        sentences: A `Corpus`, a path, an iterable of token lists (read once) or an integer array.
        corpus_file: Instead of `sentences`: one or more text files, or a directory.
        vector_size: The length of each vector: by default 100, or that of `init`. "auto" takes
            `info.suggest_dimension` of the vocabulary.
        alpha: The initial learning rate. The default depends on the model, and each word scales it by a
            factor of its count.
        window: The maximum distance between a word and its context.
        min_count: Tokens that occur less often are left out.
        max_vocab_size: Acts as `max_final_vocab`, since counting is exact and needs no pruning.
        sample: Words that make up a greater fraction of the corpus are subsampled. 0 keeps all.
        seed: Fixes the initialization and every random draw. With `workers=1`, runs are bitwise identical.
        workers: Threads to start, up to 1,024. The default and -1 mean every usable core.
        min_alpha: The final learning rate. The rate decreases linearly.
        sg: 1 for skip-gram, 0 for CBOW, which is the default in the dot geometry.
        hs: 1 for hierarchical softmax on a Huffman tree. Set `negative=0` to use it alone.
        negative: Noise words for each prediction. 0 turns negative sampling off.
        ns_exponent: Noise words are drawn in proportion to their count to this power: by default 0.75, and 0
            in the euclidean geometry.
        cbow_mean: 1 averages the context's vectors, 0 sums them.
        hashfxn: Has no effect, as in gensim 4.
        epochs: Passes over the corpus.
        null_word: Must be 0.
        trim_rule: `rule(token, count, min_count)` returns 1 to drop the token, 2 to keep it, and 0 or None to
            leave it to `min_count`.
        sorted_vocab: 1 orders the vectors by descending count, 0 by first occurrence.
        batch_words: Has no effect: the trainer sizes its own jobs.
        compute_loss: Has no effect: the loss is always computed.
        callbacks: Objects like `CallbackAny2Vec`, for every run that is not given its own.
        comment: Any text, saved with the model.
        max_final_vocab: Raises `min_count` until at most this many tokens are left.
        shrink_windows: Draws each word's window radius from 1 to `window`. False always takes `window`.
        validation: Held-out data, whose loss goes into `history` after each epoch.
        patience: Ends a run this many epochs after its lowest held-out loss, and keeps that epoch's weights.
        checkpoint: A file to which the model is saved after each epoch, for `load` and `resume`.
        init: `KeyedVectors` whose vectors the same keys start from.
        freeze: Keys whose vectors `fit` and `train` keep fixed, or True for all that `init` has.
        geometry: "dot" scores a pair as x . o, and "euclidean" as bias - |x - o|^2.
        tied: Uses one vector for a word as input and as output. It needs negative sampling alone.
        comm: An mpi4py communicator, whose ranks all make the same calls and train together.
        progress: Whether to show a progress bar. By default it shows on terminals and in notebooks.

    Attributes:
        history: A dict for each epoch so far: `epoch`, `loss`, `validation_loss`, `alpha` (at its end),
            `words` (left by subsampling) and `seconds`.
        tokenizer: The built-in tokenizer of the `Corpus` that the vocabulary came from, or None. The model
            applies it to the files and strings that it is given later.
        stop_training: A callback sets this to end training after the current epoch.

    Raises:
        ValueError: If a setting or the data is invalid, or training diverges.

    Examples:
        >>> sentences = [["the", "cat", "sleeps"], ["the", "dog", "barks"]] * 50
        >>> model = Word2Vec(sentences, vector_size=16, sample=0)
        >>> len(model.wv), model.wv["cat"].shape
        (5, (16,))
    """

    _training_state: TrainingState | None  # of the last run

    _KIND: ClassVar[str] = "Word2Vec"
    _VECTOR_NAMES: ClassVar[tuple[str, ...]] = ("wv",)
    # The attributes that are saved besides the settings of `TrainingConfig`, in the file's two groups.
    _EXTRA_SETTING_NAMES: ClassVar[tuple[str, ...]] = ()
    _RECORD_NAMES: ClassVar[tuple[str, ...]] = (
        "history", "train_count", "running_training_loss", "corpus_count", "corpus_total_words",
    )  # fmt: skip
    _UNSUPPORTED: ClassVar[dict[str, str]] = {
        **dict.fromkeys(
            ("scan_vocab", "prepare_vocab", "prepare_weights", "init_weights", "update_weights"),
            "use build_vocab, which does all of these steps",
        ),
        **dict.fromkeys(
            ("create_binary_tree", "make_cum_table"), "use train, which builds its own tree and tables"
        ),
        "add_lifecycle_event": "use `comment` for a note, and `history` for the record of training",
        "add_null_word": "use wv.add_vector to add a key of your own",
        "estimate_memory": "use 8 bytes x words x vector_size for the weights, plus 4 bytes a token",
        "init_sims": "use wv.get_normed_vectors()",
        "score": "use held_out_loss(sentences)",
        "seeded_vector": "use numpy.random.default_rng(seed)",
    }

    def __init__(
        self,
        sentences: Data | None = None,
        *,
        corpus_file: Paths | None = None,
        vector_size: int | Literal["auto"] | None = None,
        alpha: float | None = None,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int | None = None,
        min_alpha: float = 1e-4,
        sg: int | None = None,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float | None = None,
        cbow_mean: int = 1,
        hashfxn: object = None,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = True,
        callbacks: Iterable[object] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        validation: Data | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        init: KeyedVectors | None = None,
        freeze: FrozenKeys = (),
        geometry: Literal["dot", "euclidean"] = "dot",
        tied: bool = False,
        comm: Any = None,
        progress: bool | None = None,
    ) -> None:
        if null_word:
            raise ValueError("null_word is not supported; use wv.add_vector to add a key of your own")
        self._warm_start = WarmStart.from_arguments(init, freeze)
        self._has_automatic_size = vector_size == "auto"
        self.vector_size = self._warm_start.resolve_vector_size(vector_size)
        is_euclidean = geometry == "euclidean"
        self.sg = int(is_euclidean) if sg is None else sg
        self.alpha = choose_default_alpha(self.sg, hs, cbow_mean) if alpha is None else alpha
        self.ns_exponent = (0 if is_euclidean else 0.75) if ns_exponent is None else ns_exponent
        self.hs, self.negative, self.cbow_mean = hs, negative, cbow_mean
        self.geometry, self.tied = geometry, tied
        self.window, self.shrink_windows, self.sample = window, shrink_windows, sample
        self.min_count, self.sorted_vocab = min_count, sorted_vocab
        self.max_vocab_size, self.max_final_vocab = max_vocab_size, max_final_vocab
        self.epochs, self.min_alpha, self.patience = epochs, min_alpha, patience
        self.seed, self.workers = seed, workers
        self.comment, self.checkpoint, self.progress, self.comm = comment, checkpoint, progress, comm

        self.stop_training = False
        self.tokenizer: Tokenizer | None = None
        self.corpus_count = self.corpus_total_words = 0
        self._clear_records()
        self._trim_rule = trim_rule
        self._callbacks = validate_user_callbacks(callbacks)
        self._run_lock = threading.Lock()
        # The iterator that `build_vocab` read, with its contents, because `train` may be given it again.
        self._consumed_iterator: tuple[object, Corpus] | None = None
        with self.communicator.broadcast_errors():
            self._weights = ModelWeights(self._VECTOR_NAMES, self._create_config())
            if isinstance(sentences, Corpus):
                self.tokenizer = sentences.tokenizer  # for `validation`
            self._validation_corpus = None if validation is None else self._load_held_out_corpus(validation)
            if sentences is not None or corpus_file is not None:
                self.fit(resolve_input(sentences, corpus_file))

    def __repr__(self) -> str:
        kind = "skip-gram" if self.sg else "CBOW"
        return f"<Word2Vec: {kind}, {len(self.wv):,} words, {self.vector_size} dimensions>"

    # ---- attributes ----

    @property
    def wv(self) -> KeyedVectors:
        """The words' vectors."""
        return self._weights.wv

    @wv.setter
    def wv(self, vectors: KeyedVectors) -> None:
        self._weights.replace_vectors("wv", vectors)

    @property
    def syn1neg(self) -> Floats:
        """The output vectors of negative sampling, with a row for each word."""
        return self._weights.get_output_vectors(self.tied)

    @property
    def syn1(self) -> Floats:
        """The output vectors of hierarchical softmax, with a row for each inner node of the tree."""
        return self._weights.output.node_vectors

    @property
    def biases(self) -> Floats:
        """In the euclidean geometry, each word's learned -ln Z."""
        return self._weights.output.biases

    @property
    def workers(self) -> int:
        """The requested thread count, or by default the usable cores of the machine that runs the model."""
        return resolve_thread_count() if self._requested_workers is None else self._requested_workers

    @workers.setter
    def workers(self, workers: int | None) -> None:
        self._requested_workers = workers

    @property
    def comm(self) -> Any:
        """The MPI communicator whose ranks train together, or None. It may be set, as after `load`."""
        return self.communicator.comm

    @comm.setter
    def comm(self, comm: Any) -> None:
        self.communicator: Communicator = LOCAL if comm is None else MpiCommunicator(comm)

    @property
    def total_train_time(self) -> float:
        """The seconds spent in all epochs so far."""
        return float(sum(record["seconds"] for record in self.history))

    def get_latest_training_loss(self) -> float:
        """Return the sum of the loss since `train` was last called, as in gensim. `history` has the means."""
        return self.running_training_loss

    # ---- training ----

    def fit(self, data: Data) -> Self:
        """Build the vocabulary and train from the start. Return the model.

        Args:
            data: A `Corpus`, a path, an iterable of token lists or an integer array.

        Raises:
            ValueError: If a setting or the data is invalid, or training diverges.
        """
        with self._begin_transaction() as transaction:
            self._check_run_options(self.patience, self._validation_corpus)
            corpus = self.load_corpus(data)
            self._add_corpus_words(corpus, update=False)
            state = self._create_state(frozen_inputs=self._find_frozen_rows())
            self._run_training(state, corpus, self._validation_corpus, None, transaction)
        return self

    def train(
        self,
        corpus_iterable: Data | None = None,
        corpus_file: Paths | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = True,
        callbacks: Iterable[object] = (),
        *,
        validation: Data | None = None,
    ) -> tuple[int, int]:
        """Continue from the current weights. Tokens that are not in the vocabulary are skipped.

        Args:
            corpus_iterable: A `Corpus`, a path, an iterable of token lists or an integer array.
            corpus_file: Instead of `corpus_iterable`: one or more text files, or a directory.
            total_examples: Has no effect, since the corpus is counted as it is read.
            total_words: Has no effect.
            epochs: Overrides the model's for this call.
            start_alpha: Overrides `alpha` for this call.
            end_alpha: Overrides `min_alpha` for this call.
            word_count: Has no effect.
            queue_factor: Has no effect.
            report_delay: Has no effect.
            compute_loss: Has no effect.
            callbacks: Overrides the model's for this call.
            validation: Overrides the model's for this call.

        Returns:
            The number of tokens trained (after subsampling), and the number read.

        Raises:
            ValueError: If a setting or the data is invalid, or training diverges.
            RuntimeError: If the model has no vocabulary yet, or another thread is training it.
        """
        with self._begin_transaction() as transaction:
            self._weights.check_preconditions(self._create_config())
            state = self._create_state(epochs, start_alpha, end_alpha, self._find_frozen_rows())
            validation_corpus = self._resolve_validation(validation, state.patience)
            corpus = self.load_corpus(resolve_input(corpus_iterable, corpus_file))
            own_callbacks = None if isinstance(callbacks, tuple) and not callbacks else callbacks
            return self._run_training(state, corpus, validation_corpus, own_callbacks, transaction)

    def update(
        self,
        data: Data,
        *,
        freeze: FrozenKeys = (),
        epochs: int | None = None,
        alpha: float | None = None,
        inertia: float = 1,
        validation: Data | None = None,
        callbacks: Iterable[object] | None = None,
    ) -> Self:
        """Append the new keys of `data` and train on it. Return the model, or on any error restore it.

        Args:
            data: The new data alone.
            freeze: Keys whose vectors stay bitwise identical, or True for all the old ones.
            epochs: Overrides the model's for this call.
            alpha: Overrides the model's for this call.
            inertia: The weight of an old occurrence of a key against a new one. At 0, the model adapts freely
                to the new data, and forgets the old.
            validation: Overrides the model's for this call.
            callbacks: Overrides the model's for this call.

        Raises:
            ValueError: If a setting or the data is invalid, or training diverges.
            RuntimeError: If the model has no vocabulary yet, or another thread is training it.
        """
        with self._begin_transaction(rolls_back_training=True) as transaction:
            inertia = check_real("inertia", inertia, 0, 1e9)
            self._weights.check_preconditions(self._create_config())
            state = self._create_state(epochs, alpha, alpha_name="alpha")
            frozen_inputs = create_frozen_mask(
                self.wv.key_table, validate_frozen_keys(freeze), self._weights.dv
            )
            validation_corpus = self._resolve_validation(validation, state.patience)

            corpus, old_counts = self.load_corpus(data), self._weights.counts
            self._add_corpus_words(corpus, update=True)
            state.constraints = RowConstraints.for_update(
                frozen_inputs, old_counts, self._weights.counts, self._weights.output.tree, inertia
            )
            self._run_training(state, corpus, validation_corpus, callbacks, transaction)
        return self

    def resume(
        self, data: Data, *, validation: Data | None = None, callbacks: Iterable[object] | None = None
    ) -> Self:
        """Run the remaining epochs of the last run, on the same data. Return the model.

        A model that was loaded from a checkpoint continues to save to that file, in this call only.

        Args:
            data: The data of that run.
            validation: Held-out data, which a checkpoint does not store.
            callbacks: Callbacks, which a checkpoint does not store either.

        Raises:
            ValueError: If `data` differs from that of the run.
            RuntimeError: If there is no run to resume.
        """
        with self._begin_transaction() as transaction:
            self._weights.check_preconditions(self._create_config())
            if self._training_state is None:
                raise RuntimeError("there is no run to resume; use train or update")
            state = self._training_state.copy(self.history)
            validation_corpus = self._resolve_validation(
                validation, state.patience if state.remaining_epochs else None
            )
            self._run_training(state, self.load_corpus(data), validation_corpus, callbacks, transaction)
        return self

    # ---- the vocabulary ----

    def build_vocab(
        self,
        corpus_iterable: Data | None = None,
        corpus_file: Paths | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: int | None = None,
        sample: float | None = None,
    ) -> None:
        """Choose the vocabulary and give each word a random vector.

        Args:
            corpus_iterable: A `Corpus`, a path, an iterable of token lists or an integer array.
            corpus_file: Instead of `corpus_iterable`: one or more text files, or a directory.
            update: Keeps the old words with their rows and weights, and appends the new ones.
            progress_per: Has no effect.
            keep_raw_vocab: Must be false.
            trim_rule: Overrides the model's for this call.
            min_count: Replaces the model's.
            sample: Replaces the model's.

        Raises:
            ValueError: If no token occurs `min_count` times.
        """
        with self._begin_transaction():
            _refuse_raw_vocab(keep_raw_vocab)
            self.min_count = self.min_count if min_count is None else min_count
            self.sample = self.sample if sample is None else sample
            corpus = self.load_corpus(resolve_input(corpus_iterable, corpus_file), trim_rule)
            self._add_corpus_words(corpus, update, trim_rule)
            self._consumed_iterator = (
                (corpus_iterable, corpus) if isinstance(corpus_iterable, Iterator) else None
            )

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, but from a mapping of tokens to counts.

        Args:
            word_freq: Each token's count.
            keep_raw_vocab: Must be false.
            corpus_count: The number of sentences, which is only recorded.
            trim_rule: Overrides the model's for this call.
            update: Keeps the old words with their rows and weights, and appends the new ones.

        Raises:
            ValueError: If no token occurs `min_count` times.
        """
        with self._begin_transaction():
            _refuse_raw_vocab(keep_raw_vocab)
            counts = [
                check_integer(f"word_freq[{key!r}]", count, 0, 2**53) for key, count in word_freq.items()
            ]
            self._add_words(Keys.from_iterable(word_freq), np.array(counts, np.int64), update, trim_rule)
            self.corpus_count = corpus_count or 0

    def reset_from(self, other_model: Word2Vec) -> None:
        """Take another model's vocabulary, with untrained weights.

        Args:
            other_model: The model whose keys and counts are copied.
        """
        with self._begin_transaction():
            with other_model.wv.store.lock_for_reading(allow_invalid=True) as table:
                keys, counts = table.keys.copy(), table.attributes.counts
            self._apply_vocabulary(
                VocabularyChange(counts[:0], counts[:0], keys, counts, PendingCounts()), False
            )
            self.corpus_count, self.corpus_total_words = (
                other_model.corpus_count,
                other_model.corpus_total_words,
            )
            self.tokenizer = other_model.tokenizer

    def load_corpus(self, data: Any, trim_rule: TrimRule | None = None) -> Corpus:
        """Return the `Corpus` that training reads from `data`. Under MPI, it is this rank's shard.

        Args:
            data: Any data that `fit` takes.
            trim_rule: If given, no rare token is dropped while reading.
        """
        if self._consumed_iterator is not None and self._consumed_iterator[0] is data:
            return self._consumed_iterator[1]
        loader = self._create_loader(self._create_config())
        return loader.load_corpus(resolve_input(data), self._choose_pruning(trim_rule), self.communicator)

    # ---- queries ----

    def held_out_loss(self, data: Data) -> float:
        """Return the mean loss on `data`, as in `history`. Nothing is trained.

        Args:
            data: A `Corpus`, a path, an iterable of token lists or an integer array.

        Raises:
            RuntimeError: If the model has no vocabulary yet.
        """
        self._weights.check_preconditions(self._create_config())
        return self._create_held_out_objective(self._load_held_out_corpus(data), "the data").compute_loss()

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """Return the likeliest center words with their softmax probabilities, or None if no word is known.

        Args:
            context_words_list: The words around the center. It may be a string if the model has a
                `tokenizer`.
            topn: The number of results.

        Raises:
            RuntimeError: If the model was not trained with negative sampling.
        """
        context_words_list = tokenize_sentence("context_words_list", context_words_list, self.tokenizer)
        with self._weights.lock_for_reading():
            return predict_center_words(self._weights, self._create_config(), context_words_list, topn)

    # ---- serialization ----

    def save(self, fname: PathLike, *, include_data: bool = False) -> None:
        """Write everything that training needs to continue, in minent's own format, atomically.

        Args:
            fname: The path of the file.
            include_data: Stores all vectors of `init`, and not only those of the vocabulary's keys.

        Raises:
            RuntimeError: If training has diverged.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        with self._weights.lock_for_reading():
            save_archive(fname, self.get_state(include_data=include_data))

    @classmethod
    def load(cls, fname: PathLike, mmap: Literal["r"] | None = None, *, comm: Any = None) -> Self:
        """Return the model in a file from `save`.

        Args:
            fname: The path of the file.
            mmap: "r" maps the weights into memory, until training copies them.
            comm: An mpi4py communicator to continue training with.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        with (LOCAL if comm is None else MpiCommunicator(comm)).broadcast_errors():
            state = load_archive(fname, (cls._KIND,), mmap)
            state.fields["loaded_path"] = os.path.abspath(expand_path(fname))
            model = cls.from_state(state)
        model.comm = comm
        return model

    def get_state(self, *, for_file: bool = True, include_data: bool = True) -> State:
        """Return the state for a file, which shares the model's arrays, or else a copy for pickle."""
        with self._weights.lock_for_reading():
            config, training_state = self._create_config(), self._training_state
            if self._weights.is_in_epoch and training_state and training_state.constraints.scales_updates:
                raise RuntimeError(
                    "cannot save during an epoch of update; save in a callback, or set checkpoint"
                )
            settings = {name: getattr(config, name) for name in SETTING_NAMES}
            settings |= {name: getattr(self, name) for name in ("comment", *self._EXTRA_SETTING_NAMES)}
            record = {name: getattr(self, name) for name in self._RECORD_NAMES} | {
                "history": self.history.copy()
            }
            fields = {"settings": settings, "record": record, "automatic_size": self._has_automatic_size}
            return merge_states(
                self._KIND,
                State(self._KIND, {}, fields),
                self._weights.get_state(for_file=for_file),
                self._pending_counts.get_state(),
                get_tokenizer_state(self.tokenizer),
                self._warm_start.get_state(None if include_data or not len(self.wv) else self.wv.key_table),
                *([] if training_state is None else [training_state.get_state()]),
            )

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the model of a state from `get_state`."""
        model = cls.__new__(cls)
        model._restore_state(state)  # noqa: SLF001
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_model(
            self, self.get_state(for_file=False), self._create_defaults().keys() - {"progress"}
        )

    @classmethod
    def _create_defaults(cls) -> dict[str, Any]:
        """Return the attributes of a new model, without calling the constructor of a user's subclass."""
        return dict(vars(find_library_class(cls)()))

    def _restore_state(self, state: State) -> None:
        settings: Any = state.fields.get("settings")
        record: Any = state.fields.get("record")
        state.check_invariant(isinstance(settings, dict) and isinstance(record, dict), "it has no settings")
        vars(self).update(self._create_defaults())
        stored_values = settings | record
        for name in stored_values.keys() & {
            *SETTING_NAMES,
            "comment",
            *self._EXTRA_SETTING_NAMES,
            *self._RECORD_NAMES,
        }:
            setattr(self, name, stored_values[name])
        self._create_config()
        self._has_automatic_size = state.fields.get("automatic_size", False)
        self._weights.restore_state(state)
        self._pending_counts = PendingCounts.from_state(state)
        self.tokenizer = restore_tokenizer(state)
        if "plan" in state.fields:
            self._training_state = TrainingState.from_state(state, self.history)
        self._warm_start = WarmStart.from_state(state, self.wv.key_table, self._training_state)

    # ---- what a model of other data overrides ----

    def _create_config(self) -> TrainingConfig:
        """Validate the attributes, which may have changed since the last call."""
        names = ("_requested_workers" if name == "workers" else name for name in SETTING_NAMES)
        return create_config([getattr(self, name) for name in names])

    def _create_loader(self, config: TrainingConfig) -> DataLoader:
        return TextLoader(config.workers, self.tokenizer)

    def _register_corpus(self, corpus: Corpus, old_word_count: int) -> None:
        """Called after the vocabulary has been built or extended from `corpus`."""

    def _create_objective(
        self, data: TrainingData, config: TrainingConfig, constraints: RowConstraints
    ) -> EmbeddingObjective:
        return EmbeddingObjective(self._weights, config, constraints, data, self.communicator)

    def _load_held_out_corpus(self, data: Any) -> Corpus:
        """Load the validation corpus on every rank, without sharding."""
        return self._create_loader(self._create_config()).load_corpus(resolve_input(data), Pruning(), LOCAL)

    # ---- the steps of the public methods ----

    @contextmanager
    def _begin_transaction(self, *, rolls_back_training: bool = False) -> Iterator[Transaction]:
        """Exclude other modifying calls, raise an error on all ranks, and restore the model after one."""
        with self.communicator.broadcast_errors():
            if not self._run_lock.acquire(blocking=False):
                raise RuntimeError("the model is being trained; wait for that to end")
            try:
                transaction = Transaction(vars(self), self._weights, rolls_back_training=rolls_back_training)
                with transaction, self.communicator.broadcast_errors():
                    yield transaction
            finally:
                self._run_lock.release()

    def _clear_records(self) -> None:
        self.history: list[dict[str, Any]] = []
        self.train_count = 0
        self.running_training_loss = 0.0
        self._training_state = None
        self._pending_counts = PendingCounts()

    def _choose_pruning(self, trim_rule: TrimRule | None) -> Pruning:
        """Return the tokens that reading may drop if memory is short, since they would get no vector."""
        keeps_all = trim_rule or self._trim_rule or not self.wv.key_table.all_strings
        return Pruning(1 if keeps_all else self.min_count, self.wv.key_table)

    def _convert_key_types(self, corpus: Corpus) -> Corpus:
        keys = corpus.key_table.convert_key_types(self.wv.key_table)
        return corpus if keys is corpus.key_table else corpus.replace_keys(keys)

    def _add_corpus_words(self, corpus: Corpus, update: bool, trim_rule: TrimRule | None = None) -> None:
        old_word_count = len(self.wv) if update else 0
        corpus = self._convert_key_types(corpus) if update else corpus
        pruning = Pruning() if update else self._choose_pruning(trim_rule)
        keys, counts, sentence_count, token_count = count_tokens(corpus, pruning, self.communicator)
        if token_count and not len(keys) and not update:
            raise ValueError(f"no token occurs min_count={self.min_count} times; lower it")
        self._add_words(keys, counts, update, trim_rule)
        self.corpus_count, self.corpus_total_words = sentence_count, token_count
        self.tokenizer = (self.tokenizer if update else None) or corpus.tokenizer
        self._register_corpus(corpus, old_word_count)

    def _add_words(self, keys: Keys, counts: Indices, update: bool, trim_rule: TrimRule | None) -> None:
        config = self._create_config()
        vocabulary, pending_counts = Keys.from_iterable([]), PendingCounts()
        if update:
            self._weights.check_preconditions(config)
            vocabulary, pending_counts = self.wv.key_table, self._pending_counts
        change = plan_vocabulary_change(
            keys, counts, vocabulary, pending_counts, config, trim_rule or self._trim_rule
        )
        if not update:
            self._warm_start.check_overlap(change.new_keys)
        self._apply_vocabulary(change, update)

    def _apply_vocabulary(self, change: VocabularyChange, update: bool) -> None:
        with self._weights.lock.lock_for_writing():
            if self._has_automatic_size and not update:
                self.vector_size = suggest_dimension(len(change.new_keys))
            config, old_word_count = self._create_config(), len(self.wv) if update else 0
            matrix_count = 1 + config.hs + config.has_output_vectors
            check_weights_fit(old_word_count + len(change.new_keys), matrix_count * config.vector_size)
            vectors = self._warm_start.create_vectors(
                change.new_keys, config.vector_size, [config.seed, old_word_count]
            )
            if update:
                self._weights.add_counts(change.known_rows, change.known_counts)
            else:
                self._weights.reset(config)
                self._clear_records()
            self._weights.add_words(change.new_keys, change.new_counts, vectors, config)
            self._pending_counts, self._training_state = change.pending_counts, None

    def _find_frozen_rows(self) -> Mask:
        return self._warm_start.find_frozen_rows(self.wv.key_table, self._weights.dv)

    def _create_state(
        self,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        frozen_inputs: Mask | None = None,
        alpha_name: str = "start_alpha",
    ) -> TrainingState:
        config = self._create_config()
        return TrainingState.from_linear_schedule(
            *config.resolve_alpha_range(start_alpha, end_alpha, (alpha_name, "end_alpha")),
            config.resolve_epochs(epochs),
            history=self.history,
            patience=config.patience,
            constraints=RowConstraints() if frozen_inputs is None else RowConstraints(frozen_inputs),
        )

    def _resolve_validation(self, validation: Data | None, patience: int | None) -> Corpus | None:
        corpus = self._validation_corpus if validation is None else self._load_held_out_corpus(validation)
        self._check_run_options(patience, corpus)
        return corpus

    def _check_run_options(self, patience: int | None, validation_corpus: Corpus | None) -> None:
        """Validate `patience` and `checkpoint` before the corpus is read."""
        if patience is not None and validation_corpus is None:
            raise ValueError("patience monitors the held-out loss, so it needs validation=, or patience=None")
        if self.checkpoint is not None and self.communicator.is_root:
            check_mappable_path(self.checkpoint)
            check_writable(self.checkpoint)

    def _create_training_data(self, corpus: Corpus, name: str, config: TrainingConfig) -> TrainingData:
        return TrainingData(
            self._convert_key_types(corpus), name, self._create_loader(config).single_token_error
        )

    def _create_held_out_objective(self, corpus: Corpus, name: str) -> EmbeddingObjective:
        config = self._create_config()
        data = self._create_training_data(corpus, name, config)
        return EmbeddingObjective(self._weights, config, RowConstraints(), data, LOCAL)

    def _run_training(
        self,
        state: TrainingState,
        corpus: Corpus,
        validation_corpus: Corpus | None,
        user_callbacks: Iterable[object] | None,
        transaction: Transaction,
    ) -> tuple[int, int]:
        """Run the remaining epochs of `state`. Return the number of tokens trained, and the number read."""
        config = dataclasses.replace(self._create_config(), epochs=state.epoch_count)
        is_root = self.communicator.is_root
        objective = self._create_objective(
            self._create_training_data(corpus, "the corpus", config), config, state.constraints
        )
        objective.bind_state(state)
        statistics = objective.epoch_statistics
        checkpoint_path = self.checkpoint or state.loaded_path
        state.is_checkpointed = checkpoint_path is not None

        callbacks: list[TrainingCallback] = [GensimCounters(self, lambda: statistics[-1].loss)]
        if validation_corpus is not None:
            validation_objective = self._create_held_out_objective(validation_corpus, "the validation data")
            callbacks.append(Validation(validation_objective.compute_loss, self.communicator))
        if state.patience is not None:
            callbacks.append(EarlyStopping(self._weights))
        if is_root:
            callbacks.append(ProgressBar(self.progress, objective.token_count, "words"))
        checkpointing = []
        if is_root and checkpoint_path is not None:
            checkpointing = [Checkpointing(partial(self.save, checkpoint_path), self._weights.get_revision)]
        own_callbacks = self._callbacks if user_callbacks is None else validate_user_callbacks(user_callbacks)
        callbacks += [*checkpointing, UserCallbacks(self, own_callbacks), *checkpointing, transaction]

        self._training_state, self._consumed_iterator = state, None
        self.tokenizer = self.tokenizer or corpus.tokenizer  # the vocabulary may have come from counts
        _core.release_free_memory()
        try:
            run_training(objective, state, callbacks, self.communicator)
        finally:
            self._weights.release_matrices()
        if is_root and statistics and not any(epoch.prediction_count for epoch in statistics):
            warnings.warn(
                "nothing was trained: no sentence kept two tokens of the vocabulary; "
                "lower min_count, or set sample=0",
                skip_file_prefixes=(PACKAGE_DIRECTORY,),
            )
        return int(sum(epoch.center_count for epoch in statistics)), len(statistics) * objective.token_count


def _refuse_raw_vocab(keep_raw_vocab: bool) -> None:
    if keep_raw_vocab:
        raise ValueError(
            "keep_raw_vocab is not supported; use a Corpus, whose keys and counts hold every token"
        )
