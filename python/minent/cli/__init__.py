"""The `minent` command. Each subcommand is a lazily imported module: `add_arguments` and `run_command`."""

import argparse
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
lazy import logging
lazy from importlib.metadata import version

lazy from minent._core import get_instruction_set

COMMANDS = {
    "train": "train vectors on text, baskets or a graph",
    "similar": "list the nearest keys",
    "analogy": "answer 'a is to b as c is to ?'",
    "neighbors": "write every key's nearest keys to CSV or Parquet",
    "evaluate": "score vectors on analogies and word pairs",
    "convert": "change a vector file's format",
    "phrases": "join frequently co-occurring words into phrases",
    "segment": "split Chinese, Japanese or Thai text into words, without a dictionary",
    "map": "draw vectors or a table as an interactive map, or a figure",
    "arrange": "assign items to slots, minimizing the walking distance",
    "demo": "train on the installed Python's docstrings, and map the words",
}


def _run_top_level(argv: list[str]) -> None:
    """Handle an `argv` that names no subcommand: print the version, the help or a usage error."""
    description = "Fast word2vec, t-SNE and their relatives."
    parser = argparse.ArgumentParser(prog="minent", description=description, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="show the version and instruction set")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparsers.add_parser(name, help=summary)
    if parser.parse_args(argv).version:
        print(f"minent {version('minent')} ({get_instruction_set()})")
    else:
        parser.print_help()


def _normalize_flag(argument: str) -> str:
    """Convert word2vec.c's `-flag` to `--flag`. With one dash, argparse would accept any prefix of a flag."""
    is_long_flag = len(argument) > 2 and argument[0] == "-" and argument[1].isalpha()
    return f"-{argument}" if is_long_flag else argument


def _run_command(name: str, argv: list[str]) -> None:
    command = import_module(f"minent.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"minent {name}", description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    separator_index = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_intermixed_args([_normalize_flag(argument) for argument in argv[:separator_index]])
    if words := argv[separator_index + 1 :]:
        if not hasattr(args, "words"):
            parser.error(f"unrecognized arguments: {' '.join(words)}")
        args.words = [*args.words, *words]
    with _print_column_roles(getattr(args, "debug", 1) > 0):
        command.run_command(args)


@contextmanager
def _print_column_roles(is_enabled: bool) -> Iterator[None]:
    """Print what the table reader logs to standard error."""
    logger, handler = logging.getLogger("minent.formats.tables"), logging.StreamHandler()
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if is_enabled else logging.WARNING)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


def format_error(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def _print_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"minent: warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default `sys.argv[1:]`, and return the exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _print_warning
            if argv and argv[0] in COMMANDS:
                _run_command(argv[0], argv[1:])
            else:
                _run_top_level(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("minent: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Redirect stdout so that the flush at exit succeeds.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError, TypeError, LookupError, MemoryError, ImportError, RuntimeError) as error:
        print(f"minent: error: {format_error(error)}", file=sys.stderr)
        return 1
    return 0
