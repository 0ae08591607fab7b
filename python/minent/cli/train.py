"""Trains vectors of words, items or nodes. Takes every flag of word2vec.c, with one dash or two."""

import argparse
import inspect
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

lazy from sklearn.cluster import KMeans

import minent
from minent.cli.inputs import (
    add_event_arguments,
    add_text_arguments,
    check_outputs,
    get_text_options,
    open_vectors,
    parse_column,
    read_baskets,
)
from minent.utils.files import check_mappable_path, expand_path, open_output
lazy from minent.corpus.corpus import Corpus, open_corpus
lazy from minent.corpus.documents import Documents
lazy from minent.formats.archive import load_archive
lazy from minent.formats.sniffing import is_parquet
lazy from minent.formats.word2vec_write import format_labels
lazy from minent.formats.word_lists import read_counts, write_key_numbers
lazy from minent.training.communicator import LOCAL, Communicator
lazy from minent.training.data_loader import InputFiles
lazy from minent.training.mpi import MpiCommunicator
lazy from minent.utils.validation import check_integer
lazy from minent.vectors.keyed_vectors import KeyedVectors

MODELS = {
    "word2vec": "Word2Vec", "item2vec": "Item2Vec", "node2vec": "Node2Vec",
    "pmi": "PMIVectors", "lsa": "LSA", "plsa": "PLSA", "lda": "LDA",
}  # fmt: skip
# word2vec.c's end-of-sentence token, which is also the first row of a vocabulary file.
_LINE_END = "</s>"
_UPDATE_ARGUMENTS = ("epochs", "alpha", "inertia")


def parse_size(text: str) -> int | str:
    return text if text == "auto" else int(text)


# The type, help text and aliases of each setting. One that is not given takes the model's own default.
_SETTINGS: dict[str, tuple[Any, ...]] = {
    "vector_size": (parse_size, "the length of a vector, or auto", "--size"),
    "window": (int, "the maximum distance to a context word"),
    "sample": (float, "subsample words with a greater relative frequency"),
    "hs": (int, "1 for hierarchical softmax"),
    "negative": (int, "noise words for each prediction"),
    "ns_exponent": (float, "draw noise by count to this power"),
    "epochs": (int, "passes over the data", "--iter"),
    "min_count": (int, "leave out rarer words"),
    "max_final_vocab": (int, "keep at most this many words"),
    "alpha": (float, "the initial learning rate, or a topic model's prior"),
    "seed": (int, "with --threads 1, fixes the result"),
    "geometry": (str, "dot or euclidean"),
    "tied": (int, "1 for one set of vectors in both roles"),
    "stop_words": (str, "for count-based models, a file of words to leave out"),
    "inertia": (float, "with --update, the weight of an old occurrence against a new one"),
    "checkpoint": (str, "a file to save the model to after each epoch"),
    "p": (float, "node2vec: a higher value makes steps back less likely"),
    "q": (float, "node2vec: a higher value keeps walks more local"),
    "walk_length": (int, "node2vec: nodes in a walk"),
    "num_walks": (int, "node2vec: walks from each node"),
    "directed": (int, "node2vec: 1 if edges go one way"),
    "source": (str, "node2vec: the column of first nodes, by name or by number from 1"),
    "target": (str, "node2vec: the column of second nodes"),
    "weight": (parse_column, "node2vec: the column of weights, or False for none"),
    "format": (str, "node2vec: edges, or adjacency for a node and its neighbors on each line"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser, required=False)
    add = parser.add_argument
    add("--model", choices=MODELS, help="(word2vec, or what --update holds)")
    add("--output", "-o", metavar="FILE", help="where to write the vectors, in word2vec's format")
    add("--binary", type=int, choices=(0, 1), default=0, help="1 writes raw floats, 0 text (0)")
    add("--save-model", metavar="FILE", help="where to write the whole model, in minent's format")
    add("--cbow", type=int, choices=(0, 1), help="1 for CBOW, 0 for skip-gram")
    for name, (value_type, summary, *aliases) in _SETTINGS.items():
        add(
            *aliases,
            f"--{name.replace('_', '-')}",
            dest=name,
            type=value_type,
            metavar={int: "N", float: "X"}.get(value_type),
            help=summary,
        )
    add(
        "--classes",
        type=int,
        default=0,
        metavar="N",
        help="write each word's cluster, of N, instead of vectors",
    )
    add("--save-vocab", metavar="FILE", help="where to write the words and their counts")
    add("--read-vocab", metavar="FILE", help="take the words and counts from this file, not from the text")
    add("--init", metavar="FILE", help="vectors to start from, in any format")
    add("--update", metavar="FILE", help="a saved model to extend and train further")
    add("--resume", action="store_true", help="finish the run in --checkpoint, if that file exists")
    add("--mpi", action="store_true", help="train on all the ranks that mpiexec started")
    add_event_arguments(parser, has_text_arguments=True)


def _collect_settings(args: argparse.Namespace) -> dict[str, Any]:
    settings = {name: getattr(args, name) for name in _SETTINGS}
    settings |= {"sg": None if args.cbow is None else 1 - args.cbow, "init": args.init}
    if args.sample is not None and args.sample >= 1:  # as in word2vec.c; gensim reads a count
        settings["sample"] = 0
    return {name: value for name, value in settings.items() if value is not None}


def _read_model_name(path: str) -> str:
    kind = load_archive(path, tuple(MODELS.values()), "r").kind
    return next(name for name in MODELS if MODELS[name] == kind)


def _check_flags_apply(args: argparse.Namespace, model_class: Any, settings: dict[str, Any]) -> None:
    accepted = {name for base in model_class.__mro__ for name in inspect.signature(base.__init__).parameters}
    if args.update:
        accepted = {
            "min_count",
            "checkpoint",
            "seed",
            *_UPDATE_ARGUMENTS,
            *accepted & {"source", "target", "weight", "format"},
        }
    embedding_flags = [] if hasattr(model_class, "update") else ["update", "read_vocab", "mpi"]
    unsupported = [name for name in embedding_flags if getattr(args, name)] + sorted(set(settings) - accepted)
    if unsupported:
        flag = "cbow" if unsupported[0] == "sg" else unsupported[0].replace("_", "-")
        raise ValueError(
            f"--{flag} does not apply to --model {args.model}{' with --update' if args.update else ''}"
        )


def _load_checkpoint(args: argparse.Namespace, model_class: Any, settings: dict[str, Any]) -> Any:
    model = model_class.load(args.checkpoint)
    for name, value in settings.items():
        if name not in ("init", "checkpoint") and value not in ("auto", getattr(model, name)):
            raise ValueError(
                f"{args.checkpoint} has {name}={getattr(model, name)}, not {value}; "
                f"delete it to start a new run"
            )
    return model


def _create_model(args: argparse.Namespace, is_resuming: bool) -> Any:
    model_class, settings = getattr(minent, MODELS[args.model]), _collect_settings(args)
    _check_flags_apply(args, model_class, settings)
    if args.update:
        settings = {name: value for name, value in settings.items() if name not in _UPDATE_ARGUMENTS}
    if is_resuming:
        model = _load_checkpoint(args, model_class, settings)
    elif args.update:
        model = model_class.load(args.update)
        for name, value in ({"patience": None} | settings).items():
            setattr(model, name, value)
    else:
        if args.init:
            settings["init"] = open_vectors(args.init)
        if "stop_words" in settings:
            settings["stop_words"] = Path(args.stop_words).read_text("utf-8-sig").split()
        model = model_class(**settings)
        if hasattr(model, "min_alpha"):
            model.min_alpha = model.alpha * 1e-4  # as in word2vec.c
    if args.model == "node2vec" and args.header is not None:
        model.header = args.header
    if args.model == "item2vec":  # a saved model knows its columns
        for name in ("group", "item", "order"):
            setattr(model, name, getattr(args, name) or getattr(model, name))
            setattr(args, name, getattr(model, name))
    model.workers = args.threads
    if hasattr(model, "progress"):
        model.progress = None if args.debug > 1 else False
    return model


def _read_data(args: argparse.Namespace, model: Any) -> Corpus:
    has_named_columns = any(column is not None for column in (args.group, args.item, args.order))
    if len(args.train) == 1 and args.model == "node2vec":
        walks: Corpus = model.load_corpus(InputFiles(args.train[0], {"encoding": args.encoding}))
        return walks
    if len(args.train) == 1 and (
        has_named_columns or (args.model == "item2vec" and not args.text_column and is_parquet(args.train[0]))
    ):
        return read_baskets(args.train[0], args)
    if has_named_columns or args.model == "node2vec":
        raise ValueError("an event table, or a list of edges, must be one file")
    options = get_text_options(args)
    if hasattr(model, "load_corpus"):
        corpus: Corpus = model.load_corpus(InputFiles(args.train, options | {"sentence_end": _LINE_END}))
        return corpus
    if args.model == "pmi":
        return open_corpus(args.train, sentence_end=_LINE_END, workers=args.threads, **options)
    return Documents.from_files(args.train, args.threads, **options)


def _cluster_words(wv: KeyedVectors, class_count: int) -> list[int]:
    """Return k-means clusters. As in word2vec.c, it takes 10 iterations, and under cosine uses directions."""
    points = wv.get_normed_vectors() if wv.metric == "cosine" else wv.vectors
    estimator = KMeans(min(class_count, len(wv)), init="random", n_init=1, max_iter=10, random_state=0)
    return list(estimator.fit_predict(points).tolist())


def _read_vocabulary(args: argparse.Namespace) -> dict[str, int]:
    """The file is UTF-8, like all that the command writes. `--encoding` is that of the text."""
    try:
        return read_counts(args.read_vocab, "utf-8", args.unicode_errors)
    except ValueError as error:
        if not isinstance(error.__cause__, UnicodeDecodeError):
            raise
        raise ValueError(
            f"-read-vocab {args.read_vocab} must be UTF-8, as -save-vocab writes; convert it with iconv, or "
            "for words that are cut inside a character, give --unicode-errors replace"
        ) from error


def _train_model(args: argparse.Namespace, model: Any, is_resuming: bool) -> tuple[int, int]:
    """Return the sentence and token counts of the corpus."""
    # This comes first, so that reading keeps its words however rare they are in the corpus.
    if args.read_vocab and not is_resuming:
        counts = _read_vocabulary(args)
        counts.pop(_LINE_END, None)
        model.build_vocab_from_freq(counts)
    corpus = _read_data(args, model)
    if args.output or args.save_vocab:  # a key that cannot be written fails now, not after training
        format_labels(corpus.key_table.take((corpus.counts >= model.min_count).nonzero()[0]), "", False)
    if is_resuming:
        model.resume(corpus)
    elif args.update:
        model.update(
            corpus,
            **{name: value for name, value in _collect_settings(args).items() if name in _UPDATE_ARGUMENTS},
        )
    elif not hasattr(model, "build_vocab"):
        model.fit(corpus)
    else:
        if not args.read_vocab:
            model.build_vocab(corpus)
        if args.output or args.save_model:
            model.train(corpus)
    # A model's own counts cover all ranks. It has none after -read-vocab.
    sentence_count = getattr(model, "corpus_count", 0) or len(corpus)
    return sentence_count, getattr(model, "corpus_total_words", 0) or corpus.total_words


def _write_outputs(args: argparse.Namespace, model: Any, sentence_count: int) -> None:
    if args.save_model:
        model.save(args.save_model)
    if args.save_vocab:
        with open_output(args.save_vocab) as stream:
            counts = {_LINE_END: sentence_count} | dict(
                zip(model.wv, model.wv.expandos["count"], strict=True)
            )
            write_key_numbers(stream, counts, counts.values())
    if args.output and args.classes:
        with open_output(args.output) as stream:
            write_key_numbers(stream, model.wv, _cluster_words(model.wv, args.classes))
    elif args.output:
        model.wv.save_word2vec_format(args.output, binary=args.binary)


def _check_arguments(args: argparse.Namespace) -> None:
    if not args.train:
        raise ValueError("there is no text to train on; name it with -train")
    if not (args.output or args.save_model or args.save_vocab):
        raise ValueError("nothing would be written; give -output, -save-model or -save-vocab")
    if args.resume and not args.checkpoint:
        raise ValueError("--resume needs --checkpoint, the file to resume from")
    if args.update and args.read_vocab:
        raise ValueError("--update takes its vocabulary from the model and the text, not from -read-vocab")
    check_integer("-classes", args.classes, 0)
    if args.save_model:
        check_mappable_path(args.save_model)


def _format_summary(model: Any, epochs: list[dict[str, Any]], token_count: int, seconds: float) -> str:
    summary = f"{len(model.wv):,} vectors from {token_count:,} tokens in {seconds:.1f} s"
    if not epochs or "words" not in epochs[-1]:
        return summary
    speed = token_count * len(epochs) / sum(epoch["seconds"] for epoch in epochs)
    return f"{summary} ({speed:,.0f} words/s in training); loss {epochs[-1]['loss']:.4f}"


def _run_on_rank(args: argparse.Namespace, communicator: Communicator) -> None:
    start_time = time.perf_counter()
    _check_arguments(args)
    is_resuming = args.resume and os.path.exists(expand_path(args.checkpoint))
    args.model = args.model or (_read_model_name(args.update) if args.update else "word2vec")
    model = _create_model(args, is_resuming)
    if args.mpi:
        model.communicator = communicator
    earlier_epoch_count = len(model.history)
    if communicator.is_root:
        check_outputs(
            [args.output, args.save_model, args.save_vocab, args.checkpoint], [*args.train, args.read_vocab]
        )
        check_outputs([args.output, args.save_vocab], [args.update])  # only a model may replace the model
        if is_resuming and args.debug > 0:
            print(f"resuming from {args.checkpoint}, after epoch {earlier_epoch_count}", file=sys.stderr)
    sentence_count, token_count = _train_model(args, model, is_resuming)
    if communicator.is_root:
        _write_outputs(args, model, sentence_count)
        if args.debug > 0 and (args.output or args.save_model):
            seconds = time.perf_counter() - start_time
            print(
                _format_summary(model, model.history[earlier_epoch_count:], token_count, seconds),
                file=sys.stderr,
            )


def run_command(args: argparse.Namespace) -> None:
    communicator = MpiCommunicator.create_world() if args.mpi else LOCAL
    if not communicator.is_root:
        warnings.simplefilter("ignore")
    try:
        with communicator.broadcast_errors():
            _run_on_rank(args, communicator)
    except Exception:
        if communicator.is_root:
            raise
        sys.exit(1)  # the root rank has the error too, and prints it
