"""Maps of vectors as HTML pages, figures and tables, and loss curves. They require the `plot` extra."""

from minent.plot.losses import loss
from minent.plot.map import Map

__all__ = ["Map", "loss"]
