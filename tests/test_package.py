import inspect
import re
from pathlib import Path

import pytest
from helpers import run_python

import minent

ROOT = Path(__file__).parent.parent


def test_word2vec_import_skips_heavy_dependencies():
    code = "import sys; from minent import Word2Vec; print({'scipy', 'sklearn', 'tqdm'} & set(sys.modules))"
    assert run_python(code).stdout.strip() == "set()"


@pytest.mark.parametrize("name", minent.__all__)
def test_public_names_are_documented(name):
    value = getattr(minent, name)
    assert inspect.getdoc(value)
    if inspect.isclass(value):
        members = inspect.getmembers(value, lambda m: callable(m) or isinstance(m, property))
        assert [n for n, member in members if not n.startswith("_") and not inspect.getdoc(member)] == []
        for _, method in inspect.getmembers(value, inspect.isfunction):
            inspect.signature(method)  # evaluates the annotations, as help() and IDEs do


def test_unknown_instruction_set_raises_value_error(monkeypatch):
    monkeypatch.setenv("MINENT_ISA", "mmx")
    with pytest.raises(ValueError, match="MINENT_ISA=mmx.*baseline"):
        minent.Word2Vec([["a", "b"]], min_count=1)


def test_native_includes_follow_layer_order():
    for path in ROOT.glob("cpp/*/*.?pp"):
        layer, source = path.parent.name, path.read_text(encoding="utf-8")
        included_layers = set(re.findall(r'#include ["<](\w+)/', source)) - {layer, "sys"}
        allowed_layers = {"base": set(), "kernels": {"base", "xsimd"}}.get(
            layer, included_layers - {"xsimd", "bindings"}
        )
        assert included_layers <= allowed_layers, path
        assert layer == "bindings" or "pybind11" not in included_layers, path


def test_library_does_not_import_through_the_top_level_package():
    """import-linter cannot tell these imports from `from minent import _core`."""
    for path in ROOT.glob("python/minent/*/*.py"):
        imports = re.findall(
            r"^(?: *|lazy )(?:from minent import|import minent$)(.*)", path.read_text("utf-8"), re.MULTILINE
        )
        assert path.parent.name == "cli" or set(imports) <= {" _core", " _core, info", " info"}, path
