"""Assigns each item to a slot, minimizing the walking distance from the entrance through a basket."""

import argparse
from collections.abc import Mapping
from typing import Any

from minent.cli.inputs import add_event_arguments, check_outputs, read_baskets
from minent.cli.tables import print_table
from minent.utils.files import FIGURE_EXTENSIONS, get_extension
lazy from minent.corpus.corpus import Corpus
lazy from minent.formats.coordinates import find_escaped_items, read_catalogue, read_positions, read_slots
lazy from minent.layout.arrange import arrange
lazy from minent.layout.result import Layout
lazy from minent.plot.outputs import check_output_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baskets", help="a file with one basket per line, or an event table with --group and --item")
    add(
        "--output",
        "-o",
        action="append",
        metavar="FILE",
        help="the positions (.csv) or a figure (.png, .svg, .pdf); may be repeated (plan.csv)",
    )
    add("--slots", metavar="FILE", help="a table of x, y and optionally z, or a distance matrix (a lattice)")
    add(
        "--entrance",
        type=float,
        nargs="+",
        metavar="X",
        help="the entrance's coordinates (the origin), or its row index in the distance matrix, from 0",
    )
    add(
        "--metric",
        choices=("euclidean", "manhattan", "precomputed"),
        default="euclidean",
        help="the distance between slots; with precomputed, --slots is a distance matrix (euclidean)",
    )
    add("--min-distance", type=float, metavar="X", help="the minimum distance between items (1 on a lattice)")
    add("--pinned", metavar="FILE", help="a table of items that must not move, with their positions")
    add(
        "--catalogue",
        metavar="FILE",
        help="items that get a slot even if in no basket: one per line, or a table",
    )
    add("--present", metavar="FILE", help="a table of the current positions, to compare with")
    add("--held-out", metavar="FILE", help="additional baskets on which to evaluate the layout")
    add("--time-limit", type=float, default=10, metavar="SECONDS", help="the time limit of the search (10)")
    add("--seed", type=int, default=1, metavar="N", help="the random seed (1)")
    add("--threads", type=int, metavar="N", help="the number of threads (all cores)")
    add("--encoding", default="utf-8", help="the encoding of the input files (utf-8)")
    add_event_arguments(parser)


def _check_output_formats(outputs: list[str], is_precomputed: bool) -> None:
    extensions = (".csv", ".tsv") if is_precomputed else (".csv", ".tsv", *FIGURE_EXTENSIONS)
    for path in outputs:
        if get_extension(path) not in extensions:
            raise ValueError(
                f"--output {path} must end in .csv or .tsv or, if slots have coordinates, .png, .svg or .pdf"
            )
        check_output_format(path)


def _parse_entrance(values: list[float] | None, is_precomputed: bool) -> int | list[float] | None:
    """Return a row index for a single integer with a distance matrix, and otherwise `values`."""
    if is_precomputed and values and len(values) == 1 and values[0].is_integer():
        return int(values[0])
    return values


def _print_metrics(layout: Layout, corpora: dict[str, Corpus], present: Mapping[str, Any] | None) -> None:
    """Print the metrics on each of `corpora` for `layout`, and for the `present` positions if given."""
    alternatives = {"plan": None, "present": present} if present else {"plan": None}
    rows = []
    for corpus_name, corpus in corpora.items():
        for layout_name, positions in alternatives.items():
            cost, tour, basket_count, unplaced_count = layout.evaluate(corpus, positions)
            name = f"{layout_name}, {corpus_name}"
            rows.append((name, f"{cost:.5g}", f"{tour:.5g}", f"{basket_count:,}", f"{unplaced_count:,}"))
    print_table(("layout", "walk (S)", "tour", "baskets", "unplaced items"), rows)


def run_command(args: argparse.Namespace) -> None:
    outputs, is_precomputed = args.output or ["plan.csv"], args.metric == "precomputed"
    _check_output_formats(outputs, is_precomputed)
    inputs = [args.baskets, args.slots, args.pinned, args.catalogue, args.present, args.held_out]
    check_outputs(outputs, inputs)

    # The keys of --pinned, --present and --catalogue are strings.
    paths = {"baskets": args.baskets, "held out": args.held_out}
    corpora = {name: read_baskets(path, args) for name, path in paths.items() if path}
    corpora = {name: corpus.replace_keys(corpus.key_table.as_strings()) for name, corpus in corpora.items()}
    item_by_spelling = find_escaped_items(list(map(str, corpora["baskets"].keys)))
    pinned, present = (
        {
            item_by_spelling.get(key, key): position
            for key, position in read_positions(path, is_precomputed, args.encoding).items()
        }
        if path
        else None
        for path in (args.pinned, args.present)
    )
    if present and (missing := [key for key in corpora["baskets"].keys if key not in present]):
        raise ValueError(
            f"--present {args.present} lacks {len(missing):,} of the baskets' items, such as {missing[0]!r}"
        )
    slots = read_slots(args.slots, is_precomputed, args.encoding) if args.slots else None
    extra_items = read_catalogue(args.catalogue, item_by_spelling, args.encoding) if args.catalogue else []

    layout = arrange(
        corpora["baskets"],
        slots,
        entrance=_parse_entrance(args.entrance, is_precomputed),
        metric=args.metric,
        min_distance=args.min_distance,
        pinned=pinned,
        catalogue=[*(item_by_spelling.get(key, key) for key in extra_items), *(present or ())],
        time_limit=args.time_limit,
        seed=args.seed,
        workers=args.threads,
    )
    for path in outputs:
        layout.save(path)
    _print_metrics(layout, corpora, present)
