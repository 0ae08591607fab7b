"""Creates matplotlib figures without pyplot, and writes them atomically."""

import io

from minent.utils.extras import require_extra
from minent.utils.files import PathLike, get_extension, open_output

with require_extra("plot"):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure


class InlineFigure(Figure):
    """A figure that a notebook displays without pyplot and its global state."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def create_figure(size: tuple[float, float]) -> Figure:
    """Return an empty figure whose width and height are `size`, in inches."""
    figure = InlineFigure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write `figure` in the format that the extension of `path` names."""
    # Render in memory first: on a full disk, matplotlib's PDF writer raises a zlib error, not OSError.
    figure.savefig(buffer := io.BytesIO(), format=get_extension(path)[1:], dpi=200)
    with open_output(path) as stream:
        stream.write(buffer.getbuffer())
