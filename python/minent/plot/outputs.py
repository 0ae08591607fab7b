"""Validates output paths before a map or a layout is computed."""

from importlib import import_module

from minent.formats.cells import TEXT_TABLE_EXTENSIONS
from minent.utils.extras import require_extra
from minent.utils.files import FIGURE_EXTENSIONS, PathLike, get_extension

MAX_PAGE_POINTS = 1_000_000


def check_output_format(path: PathLike, point_count: int = 0) -> None:
    """Raise unless the format of `path` is supported, has its library installed and fits `point_count`."""
    extension = get_extension(path)
    if extension in TEXT_TABLE_EXTENSIONS:
        return
    if extension not in (".html", *FIGURE_EXTENSIONS):
        raise ValueError(f"the path {path} must end in .html, .png, .svg, .pdf, .csv or .tsv")
    with require_extra("plot"):
        import_module("plotly" if extension == ".html" else "matplotlib")
    if extension == ".html" and point_count > MAX_PAGE_POINTS:
        raise ValueError(
            f"an HTML page holds at most {MAX_PAGE_POINTS:,} points, not {point_count:,}; set limit (--limit)"
        )
