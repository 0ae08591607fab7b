"""Run functions in the peers' environment, since several peers have no build for minent's Python.

That environment has no minent, so a function that runs there returns raw output for the caller to score.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PYTHON_VARIABLE = "MINENT_PEER_PYTHON"
_LOCAL_TOOLS = ("minent", "NumPy", "scikit-learn")


class PeerCrashError(Exception):
    """The peer's process was terminated by a signal."""


def get_peer_python() -> str:
    return os.environ[PYTHON_VARIABLE]


def call_in_peer_environment(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(*arguments)`, computed in a fresh process of the peers' interpreter."""
    with tempfile.TemporaryDirectory() as directory:
        message_path = Path(directory, "message")
        message_path.write_bytes(pickle.dumps((function, arguments)))
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
        process = subprocess.run([get_peer_python(), "-m", __name__, message_path], env=environment)
        if process.returncode < 0:
            raise PeerCrashError(f"signal {-process.returncode}")
        process.check_returncode()
        return pickle.loads(message_path.read_bytes())


def call_with_tool(tool: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(*arguments)`, computed in the environment that has `tool`."""
    if tool.startswith(_LOCAL_TOOLS):
        return function(*arguments)
    return call_in_peer_environment(function, *arguments)


def _find_package_directory(module: str) -> Path | None:
    spec = find_spec(module)
    return Path(spec.origin).parent if spec and spec.origin else None


@cache
def find_peer_package(module: str) -> Path | None:
    """Return the directory of a package in the peers' environment, or None if it is not installed."""
    return call_in_peer_environment(_find_package_directory, module)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    received_function, received_arguments = pickle.loads(path.read_bytes())
    path.write_bytes(pickle.dumps(received_function(*received_arguments)))
