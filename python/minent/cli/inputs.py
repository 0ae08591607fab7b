"""Arguments that several commands share, and the readers of the files that they name."""

import argparse
import os
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

from minent.utils.files import PathLike, check_writable, expand_path
lazy from minent.corpus.baskets import as_baskets
lazy from minent.corpus.corpus import Corpus
lazy from minent.formats.sniffing import is_archive_file
lazy from minent.text.segmenter import WordSegmenter
lazy from minent.text.tokenizer import TOKENIZER_NAMES
lazy from minent.utils.text_files import list_sources
lazy from minent.utils.validation import check_integer
lazy from minent.vectors.keyed_vectors import KeyedVectors

_READER_OPTION_NAMES = (
    "encoding", "unicode_errors", "text_column", "document_per_file", "header", "skip_missing",
)  # fmt: skip


def parse_column(text: str) -> str | bool:
    return False if text == "False" else text


def _add_decoding_arguments(add: Callable[..., Any]) -> None:
    add("--encoding", default="utf-8", help="the encoding of the text (utf-8)")
    add(
        "--unicode-errors",
        choices=("strict", "replace", "ignore"),
        default="strict",
        help="how to handle bytes that cannot be decoded (strict)",
    )


def _add_table_arguments(add: Callable[..., Any]) -> None:
    add("--skip-missing", action="store_true", help="skip rows with a missing value")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a table has a header (detected)")


def add_text_arguments(parser: argparse.ArgumentParser, required: bool, has_tokenizer: bool = True) -> None:
    add = parser.add_argument_group("text").add_argument
    add(
        "--train",
        nargs="+",
        action="extend",
        default=[],
        required=required,
        metavar="PATH",
        help="files (also compressed), directories, glob patterns, or - for standard input",
    )
    add(
        "--text-column",
        type=parse_column,
        metavar="COLUMN",
        help="the texts of CSV, Parquet or JSON Lines: a name, a number from 1, or False for lines (text)",
    )
    add("--document-per-file", action="store_true", help="read each file as one document, not each line")
    if has_tokenizer:
        add(
            "--tokenizer",
            metavar="NAME",
            help="whitespace, words, characters, segmenter, a saved segmenter, or a function such as "
            "jieba.lcut (whitespace)",
        )
        add("--lowercase", action="store_true", help="put the text in lower case")
    _add_decoding_arguments(add)
    _add_table_arguments(add)
    add = parser.add_argument
    add("--threads", "--workers", type=int, metavar="N", help="the number of threads (all cores)")
    add(
        "--debug",
        type=int,
        default=2,
        metavar="N",
        help="0 is silent, 1 prints a summary, 2 adds progress (2)",
    )


def _resolve_tokenizer(name: str | None) -> Any:
    """Return a built-in tokenizer's name, a saved segmenter, or the function with a dotted name."""
    if name is None or name in TOKENIZER_NAMES:
        return name
    if is_archive_file(name):
        return WordSegmenter.load(name)
    try:
        return pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise ValueError(
            f"--tokenizer {name} is not {', '.join(TOKENIZER_NAMES)}, a saved segmenter, or a function that "
            f"can be imported: {error}"
        ) from error


def get_reader_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `TextReader`."""
    return {name: getattr(args, name) for name in _READER_OPTION_NAMES}


def get_text_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `Corpus.from_file`."""
    tokenizer = _resolve_tokenizer(args.tokenizer)
    return get_reader_options(args) | {"tokenizer": tokenizer, "lowercase": args.lowercase}


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Raise if one of `outputs` is not writable, or would overwrite one of `inputs` or another output."""

    sources = list_sources(filter(None, inputs))
    used_paths = {os.path.realpath(str(path)) for path in sources if path != "-"}
    for path in map(expand_path, filter(None, outputs)):
        if os.path.realpath(path) in used_paths:
            raise ValueError(f"{path} is also an input or another output; choose a different path")
        check_writable(path)
        used_paths.add(os.path.realpath(path))


def add_vector_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("vectors", help="a vector file in any format that minent reads")
    add("--limit", type=int, metavar="N", help="read only the first N rows, or the N most frequent keys")
    _add_decoding_arguments(add)


def open_vectors(path: str, limit: int | None = None, **text_options: Any) -> KeyedVectors:
    """Load up to `limit` vectors. `text_options` apply only to the word2vec and GloVe formats."""
    if is_archive_file(path):
        wv = KeyedVectors.load(path)
        return wv.take_rows(wv.order_by_frequency()[:limit]) if limit else wv
    return KeyedVectors.load_word2vec_format(path, limit=limit, **text_options)


def read_vectors(args: argparse.Namespace) -> KeyedVectors:

    if args.limit is not None:
        check_integer("--limit", args.limit, 1)
    return open_vectors(args.vectors, args.limit, encoding=args.encoding, unicode_errors=args.unicode_errors)


def add_event_arguments(parser: argparse.ArgumentParser, has_text_arguments: bool = False) -> None:
    add = parser.add_argument_group("event tables (CSV or Parquet)").add_argument
    add(
        "--group",
        metavar="COLUMN",
        help="the column of baskets, sessions or users: a name, or a number from 1",
    )
    add("--item", metavar="COLUMN", help="the column of items")
    add("--order", metavar="COLUMN", help="the column of timestamps or positions")
    add("--order-format", metavar="FORMAT", help="the date format of --order, such as %%d/%%m/%%Y")
    if not has_text_arguments:
        _add_table_arguments(add)


def read_baskets(path: str, args: argparse.Namespace) -> Corpus:
    """Read `path` as an event table, or as a file with one basket per line."""
    if is_archive_file(path) or args.group is args.item is args.order is None:
        return as_baskets(path, args.threads, args.encoding)
    names = ("group", "item", "order", "order_format", "skip_missing", "header", "encoding")
    return Corpus.from_frame(path, workers=args.threads, **{name: getattr(args, name) for name in names})
