"""Run each job in a new process, and record and print the results."""

import argparse
import multiprocessing
import os
import re
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from bench.peers import PYTHON_VARIABLE, PeerCrashError

# A job takes a seed and returns "seconds" and any other metrics.
Metrics = dict[str, float]
Job = Callable[[int], Metrics]


def time_call(function: Callable[[], Any], repeat_count: int = 1) -> tuple[float, Any]:
    """Return the median duration of `repeat_count` calls of `function`, and the last result."""
    durations = []
    for _ in range(repeat_count):
        result = None  # free the previous result before timing
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations), result


def time_warm_call(function: Callable[[], Any]) -> tuple[float, Any]:
    """Like `time_call`, but repeat a call that takes under 1 second, to exclude lazy imports."""
    seconds, result = time_call(function)
    return time_call(function, 3) if seconds < 1 else (seconds, result)


def get_peak_megabytes() -> float:
    """Return this process's peak resident memory. getrusage would include the parent's peak."""
    match = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(match[1]) * 1024 / 1e6 if match else float("nan")


def run_program(command: Iterable[object], **streams: Any) -> Metrics:
    """Return the wall time of `command`, including startup, and the peak memory of any child process."""
    arguments = list(map(str, command))
    streams.setdefault("stdout", subprocess.DEVNULL)
    seconds, _ = time_call(lambda: subprocess.run(arguments, check=True, **streams))
    peak_kibibytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {"seconds": seconds, "MB": peak_kibibytes * 1024 / 1e6}


def call_in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _average_metrics(runs: list[Metrics]) -> Metrics:
    return {name: statistics.mean(metrics[name] for metrics in runs) for name in runs[0]}


class BenchmarkRunner:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options = options
        self.cache_directory = directory / ("quick" if options.quick else "full")
        self.cache_directory.mkdir(parents=True, exist_ok=True)
        self.rows: list[dict[str, Any]] = []
        # Every job inherits the same cores, and its libraries the same number of threads.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
        os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(options.threads)
        os.environ[PYTHON_VARIABLE] = options.peer_python

    def prepare_input(self, name: str, write_input: Callable[[Path], None]) -> Path:
        """Return the path of the cached input `name`, calling `write_input` if it does not exist."""
        path = self.cache_directory / name
        if not path.exists():
            temporary_path = path.with_name(f"partial-{name}")
            call_in_new_process(write_input, temporary_path)
            temporary_path.rename(path)
        return path

    def is_selected(self, case: str) -> bool:
        return bool(re.search(self.options.cases, case))

    def compare_tools(self, case: str, jobs: Mapping[str, Job]) -> None:
        """Run each selected job once per seed, alternating between tools, and record the means."""
        selected_jobs = {tool: job for tool, job in jobs.items() if re.search(self.options.tools, tool)}
        if not self.is_selected(case) or not selected_jobs:
            return
        runs: dict[str, list[Metrics]] = {tool: [] for tool in selected_jobs}
        for seed in self.options.seeds:
            for tool in list(runs):
                try:
                    runs[tool].append(call_in_new_process(selected_jobs[tool], seed))
                except (BrokenExecutor, PeerCrashError):
                    if tool.startswith("minent"):
                        raise
                    print(f"\n{tool} crashed on {case}")
                    del runs[tool]
        if runs:
            self.record_results(case, {tool: _average_metrics(tool_runs) for tool, tool_runs in runs.items()})

    def record_results(self, case: str, results: Mapping[str, Metrics]) -> None:
        """Store and print each tool's metrics, with its time relative to the first tool's."""
        print(f"\n{case}")
        baseline_seconds = next(iter(results.values()))["seconds"]
        for tool, metrics in results.items():
            rounded_metrics = {name: float(f"{value:.5g}") for name, value in metrics.items()}
            self.rows.append({"case": case, "tool": tool, **rounded_metrics})
            details = "  ".join(
                f"{name} {value:,.0f}" if value > 99 else f"{name} {value:.4g}"
                for name, value in metrics.items()
                if name != "seconds"
            )
            seconds = metrics["seconds"]
            print(f"  {tool:28} {seconds:9.4g} s {seconds / baseline_seconds:7.2f} x   {details}", flush=True)

    def print_speedups(self) -> None:
        """Print minent's speedup over the fastest peer of each case, in ascending order."""
        minent_rows = [row for row in self.rows if row["tool"] == "minent"]
        peer_rows = [row for row in self.rows if not row["tool"].startswith(("minent", "floor"))]
        speedups = []
        for minent_row in minent_rows:
            case = minent_row["case"]
            if case_rows := [row for row in peer_rows if row["case"] == case]:
                fastest = min(case_rows, key=lambda row: row["seconds"])
                speedups.append((fastest["seconds"] / minent_row["seconds"], case, fastest["tool"]))
        print()
        for speedup, case, tool in sorted(speedups):
            print(f"{speedup:8.2f} x {tool:14} {case}")
