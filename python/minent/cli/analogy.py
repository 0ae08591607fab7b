"""Answers 'a is to b as c is to ?'. For example, 'man king woman' asks for 'queen'."""

import argparse

from minent.cli.query_loop import add_query_arguments, run_queries
lazy from minent.utils.keys import Key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_query_arguments(parser, "the keys a, b and c")


def _split_analogy(keys: list[Key]) -> tuple[list[Key], list[Key]]:
    """Return the positive keys b and c, and the negative key a."""
    if len(keys) != 3:
        raise ValueError(f"an analogy takes three words, such as 'man king woman', not {len(keys)}")
    return keys[1:], keys[:1]


def run_command(args: argparse.Namespace) -> None:
    run_queries(args, _split_analogy, "a b c (Ctrl-D to end)> ")
