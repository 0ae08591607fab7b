"""Rewrites the recording. `make cross-check` runs this in gensim's environment."""

import json
import tempfile
from pathlib import Path

import gensim
from gensim import models

from gensim_reference import RECORDING_PATH, cases, convert_to_json

CLASSES = (
    models.Word2Vec,
    models.KeyedVectors,
    models.Phrases,
    models.phrases.FrozenPhrases,
    models.word2vec.LineSentence,
    models.word2vec.PathLineSentences,
)


def compute_results(directory):
    yield "version", gensim.__version__
    for name, run_case in cases.CASES.items():
        yield name, run_case(models, directory)
    for binary in (False, True):
        paths = cases.write_vector_file(models, directory, binary)
        yield f"written file: binary={binary}", [path.read_bytes().hex() for path in paths]
    for sample in cases.SUBSAMPLING_THRESHOLDS:
        model = models.Word2Vec(sample=sample)
        model.build_vocab_from_freq(cases.SUBSAMPLING_COUNTS)
        thresholds = {word: model.wv.get_vecattr(word, "sample_int") for word in cases.SUBSAMPLING_COUNTS}
        yield (
            f"keep probabilities: {sample}",
            {word: value / (2**32 - 1) for word, value in thresholds.items()},
        )
    for cls in CLASSES:
        names = [name for name in dir(cls) if name == "__init__" or not name.startswith("_")]
        yield (
            f"members: {cls.__name__}",
            {name: cases.describe_parameters(getattr(cls, name)) for name in names},
        )


with tempfile.TemporaryDirectory() as directory:
    lines = [json.dumps(convert_to_json(result)) + "\n" for result in compute_results(Path(directory))]
RECORDING_PATH.write_text("".join(lines), encoding="utf-8")
