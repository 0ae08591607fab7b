"""Files from other tools, which gensim's wheel contains. `make cross-check` runs these tests."""

import json
import os
import subprocess

import numpy as np
import pytest

from minent import KeyedVectors

READ_WITH_GENSIM = """
import json, sys
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
path = datapath(sys.argv[1])
wv = KeyedVectors.load_word2vec_format(path, **json.loads(sys.argv[2]))
print(json.dumps([path, list(wv.key_to_index), wv.vectors.tolist()]))
"""


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("poincare_vectors.bin", {"binary": True}),
        ("word2vec_pre_kv_c", {}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {"limit": 100}),
        ("pang_lee_polarity_fasttext.vec", {"unicode_errors": "replace"}),
        ("high_precision.kv.txt", {}),
        ("test_glove.txt", {"no_header": True}),
        ("w2v_keyedvectors_load_test.modeldata", {"encoding": "latin-1"}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_sample_file_matches_gensim(name, options):
    command = [os.environ["GENSIM_PYTHON"], "-c", READ_WITH_GENSIM, name, json.dumps(options)]
    path, expected_keys, expected_vectors = json.loads(subprocess.check_output(command))
    undetectable_options = {
        key: value for key, value in options.items() if key not in ("binary", "no_header")
    }
    for arguments in (options, undetectable_options):
        wv = KeyedVectors.load_word2vec_format(path, **arguments)
        assert wv.index_to_key == expected_keys
        assert np.array_equal(wv.vectors, expected_vectors[: len(wv)])
