"""Run the manual's examples on small generated input files."""

import io
import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from itertools import batched
from pathlib import Path

import numpy as np
import pytest
from helpers import make_unspaced_texts

from minent import Word2Vec
from minent.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
PATH_WITH_MPI = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
RELEASED_MANUAL = (ROOT / "tests/fixtures/0.4.0/manual.txt").read_text(encoding="utf-8")
RELEASED_PAGES = dict(
    batched(re.split(r"^# (\w+\.md)$", RELEASED_MANUAL, flags=re.MULTILINE)[1:], 2, strict=True)
)


@pytest.fixture(autouse=True)
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["the", "of", "king", "queen", "man", "woman", "new york", *(f"w{i}" for i in range(60))]
    text = "\n".join(map(" ".join, np.random.default_rng(0).choice(words, (300, 8))))
    contents = {
        "wiki.txt": text,
        "held-out.txt": text[:999],
        "table.csv": "name,kind,a,b\n" + "".join(f"n{i},{i % 3},{i % 7},{i}\n" for i in range(30)),
        "events.csv": "basket,sku,time\n" + "".join(f"{i // 4},{i * i % 37:03},{i}\n" for i in range(500)),
        "edges.txt": "a b\nb c\n",
        "chinese.txt": "今天天气很好\n" * 9 + "\n".join(make_unspaced_texts(200)),
        "reviews.jsonl": "".join(json.dumps({"body": line}) + "\n" for line in text.splitlines()),
        "articles/first.txt": text,
        "questions.txt": ": family\nman king woman queen\n",
        "pairs.tsv": "king\tqueen\t9\nking\tthe\t1\nman\twoman\t8\n",
    }
    (tmp_path / "articles").mkdir()
    for name, content in contents.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    Word2Vec("wiki.txt", vector_size=8).wv.save_word2vec_format("vectors.bin", binary=True)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_python_block(code, namespace):
    """Return what the block prints. MPI gets its own process, since it cannot be initialized twice."""
    if "mpi4py" in code:
        return subprocess.run(
            [sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True
        ).stdout
    with redirect_stdout(io.StringIO()) as output:
        if "import torch" not in code or find_spec("torch"):
            exec(code, namespace)
    return output.getvalue()


def run_examples(text):
    namespace, output = {}, None
    for language, code in re.findall(r"^```(python|sh|output)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            output = run_python_block(code, namespace)
        elif language == "output":
            assert output == code
        for launcher, line in re.findall(r"^(mpiexec .*? )?minent (.*)", code, re.MULTILINE):
            arguments = shlex.split(line, comments=True)
            if launcher:
                command = [*launcher.split(), sys.executable, "-m", "minent", *arguments]
                subprocess.run(command, check=True, env=os.environ | {"PATH": PATH_WITH_MPI}, timeout=200)
            else:
                assert main(arguments) == 0, line


@pytest.mark.unsanitized
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_link_targets_exist(page):
    text = page.read_text(encoding="utf-8")
    run_examples(text)
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in list_anchors(path), (target, anchor)


@pytest.mark.unsanitized
@pytest.mark.parametrize("page_name", RELEASED_PAGES)
def test_released_manual_examples_run(page_name):
    run_examples(RELEASED_PAGES[page_name])
