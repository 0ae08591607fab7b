"""Draw the manual's charts from the runner's `--json`: `python -m bench.chart RESULTS.json DIRECTORY`."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

CASE_TITLES = {
    "skip-gram, negatives": "Skip-gram",
    "CBOW, negatives": "CBOW",
    "t-SNE, 70,000 points": "t-SNE, 70,000 points",
    "retail baskets": "Item2Vec",
    "Doc2Vec, PV-DBOW": "Doc2Vec",
    "top 10 of every word": "Top 10 of 73,000 words",
}
WORD2VEC_CASES = ("skip-gram, negatives", "CBOW, negatives", "skip-gram, Huffman", "CBOW, Huffman")
MINENT_COLOR = "#3b6fd4"
BASELINES = ("co-occurrence", "popularity")


def format_seconds(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 20 else f"{seconds:.0f} s"


def draw_speed_chart(rows: list[dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (case, title) in zip(figure.subplots(2, 3).flat, CASE_TITLES.items(), strict=True):
        seconds_by_tool = {
            row["tool"]: row["seconds"]
            for row in rows
            if row["case"] == case and "," not in row["tool"] and row["tool"] not in BASELINES
        }
        tools = sorted(seconds_by_tool, key=seconds_by_tool.__getitem__)
        durations = [seconds_by_tool[tool] for tool in tools]
        colors = [MINENT_COLOR if tool == "minent" else "#c3c8d0" for tool in tools]
        bars = axes.barh(tools, durations, height=0.7, color=colors)
        axes.bar_label(bars, list(map(format_seconds, durations)), padding=3, fontsize=9)
        axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
        axes.set(xticks=[], xlim=(0, 1.25 * max(durations)), ylim=(4.5, -0.6))
        axes.tick_params(length=0, labelsize=9)
        axes.spines[:].set_visible(False)
    return figure


def draw_quality_chart(rows: list[dict[str, Any]]) -> Figure:
    """Plot accuracy against time: minent's runs of 1 to 5 epochs, and each peer's run of 5."""
    figure = Figure(figsize=(10, 6), layout="constrained")
    for axes, case in zip(figure.subplots(2, 2, sharex=True).flat, WORD2VEC_CASES, strict=True):
        points = {row["tool"]: (row["seconds"], row["analogies"]) for row in rows if row["case"] == case}
        curve = [point for tool, point in points.items() if "epochs=" in tool]
        axes.plot(*zip(*curve, strict=True), "o-", color=MINENT_COLOR, label="minent, 1 to 5 epochs")
        axes.axhline(points["gensim"][1], color="#c3c8d0", linestyle="--", zorder=0)
        peers = [tool for tool in points if not tool.startswith("minent")]
        for tool, marker in zip(peers, "s^DvP", strict=False):
            axes.plot(*points[tool], marker, color="#555b66", label=f"{tool}, 5 epochs")
        axes.set_title(case[0].upper() + case[1:], loc="left", fontsize=11, fontweight="bold")
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower right", frameon=False, fontsize=9)
    figure.supxlabel("Seconds, from the text file to the file of vectors", fontsize=10)
    figure.supylabel("Analogies, %", fontsize=10)
    return figure


def main(results_path: Path, output_directory: Path) -> None:
    rows = json.loads(results_path.read_text())
    draw_speed_chart(rows).savefig(output_directory / "speed.png", dpi=110)
    draw_quality_chart(rows).savefig(output_directory / "quality.png", dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
