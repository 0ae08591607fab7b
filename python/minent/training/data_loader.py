"""Turns what a model is given into a corpus, or under MPI into this rank's shard of one."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from minent.corpus.corpus import Corpus, as_corpus, load_if_saved_corpus
from minent.corpus.token_counts import Pruning
from minent.text.tokenizer import Tokenizer
from minent.training.communicator import Communicator
from minent.training.sharding import read_shard, take_shard
from minent.utils.files import PathLike
from minent.utils.text_files import reject_text_as_path

Paths = PathLike | Iterable[PathLike]


@dataclass(frozen=True)
class InputFiles:
    """Data that names files, as `corpus_file=` does. Otherwise a list of strings would be a sentence."""

    paths: Any
    options: dict[str, Any] = field(default_factory=dict)  # of `Corpus.from_file`

    @property
    def encoding(self) -> str:
        return str(self.options.get("encoding", "utf-8"))

    def get_options(self, model_tokenizer: Tokenizer | None) -> dict[str, Any]:
        """Return the options, with the model's tokenizer unless they name another."""
        tokenizer = self.options.get("tokenizer")
        if model_tokenizer is not None and tokenizer in (None, model_tokenizer.method):
            return self.options | {"tokenizer": model_tokenizer}
        return self.options


def resolve_input(data: Any, corpus_file: Paths | None = None) -> Any:
    """Return the one of a call's two arguments that is given, with paths as `InputFiles`."""
    if data is not None and corpus_file is not None:
        raise TypeError("give sentences or corpus_file, not both")
    if data is None and corpus_file is None:
        raise TypeError("there is no data; give sentences or corpus_file")
    if isinstance(data, str):
        reject_text_as_path(data)
    if corpus_file is not None:
        return InputFiles(corpus_file)
    return InputFiles(data) if isinstance(data, str | os.PathLike) else data


class DataLoader(Protocol):
    """How one kind of data becomes sentences.

    Attributes:
        single_token_error: The error for data, named by {}, whose sentences are all single tokens. It is None
            if such data can be trained on.
    """

    single_token_error: str | None

    def load_corpus(self, data: Any, pruning: Pruning, communicator: Communicator) -> Corpus:
        """Return this rank's shard of the result of `resolve_input`. `pruning` may drop rare tokens."""


@dataclass
class TextLoader:
    workers: int | None
    tokenizer: Tokenizer | None = None
    single_token_error: str | None = (
        "every sentence of {} is a single token, so none has a context; put a sentence on each line "
        "with spaces between its words, or split it with Corpus.from_file(path, tokenizer=...)"
    )

    def load_corpus(self, data: Any, pruning: Pruning, communicator: Communicator) -> Corpus:
        if communicator.size > 1:
            pruning = Pruning()  # a token that is rare on this rank may be frequent on the others
        if not isinstance(data, InputFiles):
            return take_shard(as_corpus(data, self.workers, pruning, self.tokenizer), communicator)
        if (saved_corpus := load_if_saved_corpus(data.paths)) is not None:
            return take_shard(saved_corpus, communicator)
        options: dict[str, Any] = data.get_options(self.tokenizer) | {"workers": self.workers}
        if communicator.size > 1:
            return read_shard(data.paths, communicator, **options)
        return Corpus.from_file(data.paths, min_count=pruning, **options)
