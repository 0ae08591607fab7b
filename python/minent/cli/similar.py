"""Lists the keys nearest to a word, or to the mean of several."""

import argparse

from minent.cli.query_loop import add_query_arguments, run_queries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_query_arguments(parser, "one or more keys")


def run_command(args: argparse.Namespace) -> None:
    run_queries(args, lambda keys: (keys, []), "words (Ctrl-D to end)> ")
