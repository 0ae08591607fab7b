"""Loss curves."""

from typing import Any

lazy from matplotlib.figure import Figure

from minent.plot.colors import PALETTE
lazy from minent.formats.figure_write import create_figure

_CURVE_LABELS = {"loss": "training", "validation_loss": "held out"}


def loss(model: Any) -> Figure:
    """Return a matplotlib figure of the training and validation loss by epoch, from `model.history`.

    Args:
        model: A trained model.

    Raises:
        ValueError: If `model.history` is empty.

    Examples:
        >>> from minent import Word2Vec
        >>> model = Word2Vec([["green", "tea"]] * 9, sample=0)
        >>> loss(model).savefig("loss.png")
    """
    if not model.history:
        raise ValueError("model.history is empty; train it first")
    figure = create_figure((6, 3.6))
    axes = figure.add_subplot(xlabel="epoch", ylabel="mean loss (nats)")
    for (field, label), color in zip(_CURVE_LABELS.items(), PALETTE, strict=False):
        if records := [record for record in model.history if record.get(field) is not None]:
            epochs, losses = [record["epoch"] for record in records], [record[field] for record in records]
            axes.plot(epochs, losses, "o-", color=color, markersize=4, label=label)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure
