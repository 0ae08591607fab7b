"""gensim's recorded results for generated inputs, since gensim has no build for this Python."""

import json
from functools import cache
from pathlib import Path

import numpy as np

RECORDING_PATH = Path(__file__).with_name("recording.jsonl")


def convert_to_json(value):
    """Return `value` as plain lists, dicts, strings and numbers, with floats at float32's precision."""
    if isinstance(value, np.ndarray | np.generic):
        return convert_to_json(value.tolist())
    if isinstance(value, dict):
        return {key: convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [convert_to_json(item) for item in value]
    return float(f"{value:.7g}") if isinstance(value, float) else value


@cache
def read_recording():
    """Return gensim's result for each case name."""
    return dict(map(json.loads, RECORDING_PATH.read_text(encoding="utf-8").splitlines()))
