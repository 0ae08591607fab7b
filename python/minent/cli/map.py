"""Maps word vectors, an array (.npy) or a table (.csv, .tsv, .parquet, .npz) with t-SNE."""

import argparse
import os
import sys

from minent.cli.inputs import add_vector_arguments, check_outputs, read_vectors
from minent.utils.files import get_extension
lazy from minent.formats.points import Points, read_annotations, read_array, read_points
lazy from minent.formats.sniffing import is_table_file
lazy from minent.plot.map import Map
lazy from minent.plot.outputs import check_output_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_arguments(parser)
    add = parser.add_argument
    add(
        "--output",
        "-o",
        action="append",
        metavar="FILE",
        help="a page (.html), figure (.png, .svg, .pdf) or table (.csv); may be repeated (map.html)",
    )
    add("--labels", metavar="NAME", help="a column of the table, or a file with one label per line")
    add(
        "--classes",
        metavar="NAME",
        help="the values to color by: as for --labels, or a table of labels and classes",
    )
    add(
        "--feature-columns",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="a table's columns to map: names, numbers from 1, or ranges such as e0:e127",
    )
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a table's first row is a header (detected)",
    )
    add(
        "--clusters",
        type=int,
        default=12,
        metavar="N",
        help="the number of clusters to color by without classes (12)",
    )
    add(
        "--metric",
        choices=("cosine", "euclidean"),
        help="the distance (cosine for word vectors, otherwise euclidean)",
    )
    add("--title", help="the title of the page or figure (the input's file name)")


def _resolve_file(name: str | None, is_table: bool) -> str | None:
    """Return the value of --labels or --classes if it is a path, and None if it names a table's column."""
    if not name:
        return None
    is_path = not is_table or (get_extension(name) and os.path.isfile(name))
    return name if is_path else None


def run_command(args: argparse.Namespace) -> None:
    outputs, extension = args.output or ["map.html"], get_extension(args.vectors)
    is_table = is_table_file(args.vectors) or bool(args.feature_columns)
    if args.feature_columns and extension == ".npy":
        raise ValueError("--feature-columns needs a table; select an array's columns before saving it")
    label_file, class_file = _resolve_file(args.labels, is_table), _resolve_file(args.classes, is_table)
    for path in outputs:
        check_output_format(path)
    check_outputs(outputs, [args.vectors, label_file, class_file])

    if is_table:
        points = read_points(
            args.vectors,
            args.encoding,
            None if label_file else args.labels,
            None if class_file else args.classes,
            args.feature_columns,
            args.header,
        )
    else:
        points = Points(read_array(args.vectors) if extension == ".npy" else read_vectors(args))
    point_count = len(points.values) if args.limit is None else min(len(points.values), args.limit)
    for path in outputs:
        check_output_format(path, point_count)
    point_map = Map(
        points.values,
        read_annotations(label_file, args.encoding) if label_file else points.labels,
        classes=read_annotations(class_file, args.encoding) if class_file else points.classes,
        clusters=args.clusters,
        limit=args.limit,
        metric=args.metric,
        title=os.path.basename(args.vectors) if args.title is None else args.title,
    )
    for path in outputs:
        point_map.save(path)
    print(f"{len(point_map.labels):,} points written to {', '.join(outputs)}", file=sys.stderr)
