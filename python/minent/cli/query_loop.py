"""The query loop of `similar` and `analogy`: reads queries from arguments or stdin, and prints results."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module

from minent.cli.inputs import add_vector_arguments, read_vectors
from minent.cli.tables import print_table
lazy from minent.utils.keys import Key
lazy from minent.utils.validation import check_integer
lazy from minent.vectors.keyed_vectors import KeyedVectors

# Splits a query's keys into the `positive` and `negative` arguments of `most_similar`.
type KeySplitter = Callable[[list[Key]], tuple[list[Key], list[Key]]]


def add_query_arguments(parser: argparse.ArgumentParser, words_help: str) -> None:
    add_vector_arguments(parser)
    add = parser.add_argument
    add("words", nargs="*", help=f"{words_help}; if omitted, one query per line is read from standard input")
    add("--topn", "-n", type=int, default=10, metavar="N", help="the number of results (10)")
    add("--json", action="store_true", help="print one line of JSON for each query")


def _parse_key(wv: KeyedVectors, word: str) -> Key:
    """Return `word`, or its integer value if `wv` has integer keys. Digits never denote a row index."""
    with suppress(ValueError):
        if word not in wv and not wv.key_table.all_strings and str(int(word)) == word:
            return int(word)
    return word


def _read_terminal_lines(prompt: str) -> Iterator[str]:
    with suppress(ImportError):
        import_module("readline")  # Loading it enables line editing and history in input().
    with suppress(EOFError):
        while (line := input(prompt)) != "EXIT":
            yield line


def run_queries(args: argparse.Namespace, split_keys: KeySplitter, prompt: str) -> None:
    """Answer the query in `args.words` or, if that is empty, each line of standard input."""
    check_integer("--topn", args.topn, 1)
    wv = read_vectors(args)

    def answer_query(words: list[str]) -> None:
        keys = [_parse_key(wv, word) for word in words]
        ranking = wv.most_similar(*split_keys(keys), topn=args.topn)
        if args.json:
            results = [{"key": key, "similarity": similarity} for key, similarity in ranking]
            print(json.dumps({"query": keys, "results": results}), flush=True)
        else:
            print_table(("key", "similarity"), [(key, f"{similarity:.4f}") for key, similarity in ranking])

    if args.words:
        answer_query(args.words)
        return
    is_interactive, failure_count = sys.stdin.isatty(), 0
    lines = _read_terminal_lines(prompt) if is_interactive else (line.lstrip("\ufeff") for line in sys.stdin)
    for words in filter(None, map(str.split, lines)):
        try:
            answer_query(words)
        except (KeyError, ValueError) as error:
            failure_count += 1
            print(f"minent: {error}", file=sys.stderr)
            if args.json:  # Keep one output line for each query.
                print(json.dumps({"query": words, "error": str(error)}), flush=True)
    if failure_count and not is_interactive:
        raise ValueError(f"{failure_count} of the queries failed")
