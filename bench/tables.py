"""From a CSV file of events to a `Corpus`, beside pandas reading and sorting that file."""

from functools import partial
from pathlib import Path

from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, time_call

# How each kind of log spells its ids and times.
LOG_KINDS = ("integers", "strings and ISO times")


def _write_events(row_count: int, kind: str, path: Path) -> None:
    """Write rows in random order, with 20 events per user and Zipf-distributed items."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "user": random.integers(row_count // 20, size=row_count),
            "item": random.zipf(1.2, row_count) % 100_000,
            "rating": random.integers(1, 6, row_count),
            "time": random.integers(1_600_000_000, 1_700_000_000, row_count),
        }
    )
    if kind != "integers":
        frame["user"], frame["item"] = "u" + frame["user"].astype(str), "sku-" + frame["item"].astype(str)
        frame["time"] = pd.to_datetime(frame["time"], unit="s")
    frame.to_csv(path, index=False)


def run_minent(path: Path, seed: int) -> Metrics:
    import pandas  # noqa: F401  # pyarrow imports it if it is installed, and no tool's imports are timed

    import minent.corpus.events  # noqa: F401
    from minent import Corpus

    seconds, corpus = time_call(lambda: Corpus.from_frame(path, group="user", item="item", order="time"))
    return {"seconds": seconds, "MB": get_peak_megabytes(), "rows": corpus.total_words}


def run_pandas(engine: str, path: Path, seed: int) -> Metrics:
    import pandas as pd

    seconds, frame = time_call(lambda: pd.read_csv(path, engine=engine).sort_values(["user", "time"]))
    return {"seconds": seconds, "MB": get_peak_megabytes(), "rows": len(frame)}


def run_benchmarks(runner: BenchmarkRunner) -> None:
    for row_count in (100_000,) if runner.options.quick else (1_000_000, 10_000_000):
        for kind in LOG_KINDS:
            if not runner.is_selected(case := f"{row_count:,} events, {kind}"):
                continue
            path = runner.prepare_input(
                f"events-{row_count}-{kind}.csv", partial(_write_events, row_count, kind)
            )
            jobs = {
                "minent": partial(run_minent, path),
                "pandas": partial(run_pandas, "c", path),
                "pandas with pyarrow": partial(run_pandas, "pyarrow", path),
            }
            runner.compare_tools(case, jobs)
