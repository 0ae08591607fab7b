"""Draw the manual's comparison of SNE and t-SNE: `python -m bench.crowding FASHION_DIRECTORY OUTPUT.png`."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from bench.data import load_fashion

POINT_COUNT = 5000
CLASS_NAMES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)


def main(directory: Path, output_path: Path) -> None:
    from minent import SNE, TSNE

    images, labels = (load_fashion(directory, part)[:POINT_COUNT] for part in ("images", "labels"))
    figure = Figure(figsize=(10, 5), layout="constrained")
    models = {"SNE": SNE(), "t-SNE": TSNE()}
    for axes, (title, model) in zip(figure.subplots(1, 2), models.items(), strict=True):
        scatter = axes.scatter(*model.fit_transform(images).T, c=labels, cmap="tab10", s=5, linewidths=0)
        axes.set_title(title)
        axes.set_axis_off()
    figure.legend(
        scatter.legend_elements()[0], CLASS_NAMES, loc="outside lower center", ncols=5, frameon=False
    )
    figure.savefig(output_path, dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
