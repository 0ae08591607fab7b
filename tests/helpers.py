import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from unittest import mock

import numpy as np

from minent import Word2Vec, _core
from minent.training.config import SETTING_NAMES, create_config

TOPIC_COUNT, WORDS_PER_TOPIC = 5, 10


def make_topic_sentences(count=600, length=12, seed=0):
    """Each sentence draws its words from one topic; "t2w7" is word 7 of topic 2."""
    random = np.random.default_rng(seed)
    return [
        [f"t{topic}w{word}" for word in random.integers(WORDS_PER_TOPIC, size=length)]
        for topic in random.integers(TOPIC_COUNT, size=count)
    ]


def compute_topic_purity(wv):
    """Return the fraction of nearest neighbors that share the word's topic. Random vectors give 0.18."""
    unit_vectors = wv.vectors / np.linalg.norm(wv.vectors, axis=1, keepdims=True)
    neighbor_indices = np.argsort(-unit_vectors @ unit_vectors.T, axis=1)[:, 1:WORDS_PER_TOPIC]
    topics = np.array([key.partition("w")[0] for key in wv.index_to_key])
    return (topics[neighbor_indices] == topics[:, None]).mean()


def run_python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )


@contextmanager
def assert_interruptible(delay=0.3):
    """Send SIGINT after `delay` seconds, and assert that the block raises KeyboardInterrupt."""
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        yield
    except KeyboardInterrupt:
        pass
    else:
        raise AssertionError("the block ended before SIGINT was sent")
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous_handler)


@contextmanager
def observe_workers(virtual_cores):
    """Yield a list that gets each epoch's worker count. `virtual_cores` selects the test scheduler."""
    worker_counts = []

    class ObservedTrainer(_core.Trainer):
        def train_epoch(self, *arguments):
            statistics = super().train_epoch(*arguments, virtual_cores=virtual_cores)
            worker_counts.append(statistics.worker_count)
            return statistics

    with mock.patch.object(_core, "Trainer", ObservedTrainer):
        yield worker_counts


def make_training_config(**settings):
    model = Word2Vec(**settings)
    return create_config([getattr(model, name) for name in SETTING_NAMES])


def make_unspaced_sentences(count, seed=0):
    """Return sentences of a language whose 200 words have 1 to 3 of 300 Han characters."""
    random = np.random.default_rng(0)
    characters = list(map(chr, range(0x4E00, 0x4E00 + 300)))
    words = ["".join(random.choice(characters, size)) for size in random.choice([1, 2, 2, 2, 3], 200)]
    probabilities = 1 / np.arange(5, 205)
    random = np.random.default_rng(seed)
    return random.choice(words, (count, 10), p=probabilities / probabilities.sum()).tolist()


def make_unspaced_texts(count, seed=0):
    return list(map("".join, make_unspaced_sentences(count, seed)))
