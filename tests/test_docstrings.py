"""The docstrings from which the API reference is generated."""

import doctest
import inspect
import re
import sys
from pathlib import Path

import pytest

import minent

REFERENCE = "".join(path.read_text("utf-8") for path in Path(__file__).parent.parent.glob("docs/api/*.md"))
SITE_CONFIG = (Path(__file__).parent.parent / "mkdocs.yml").read_text("utf-8")
INTERNAL_NAMES = re.search(r'"!\^\((.*)\)\$"', SITE_CONFIG)[1].split("|")
# Users get these from other functions, and never call their constructors.
FACTORY_MADE = (minent.Corpus, minent.Layout)


def list_public_objects():
    objects = {f"minent.{name}": getattr(minent, name) for name in minent.__all__}
    for module in (minent.info, minent.plot):
        objects |= {
            f"{module.__name__}.{name}": value
            for name, value in inspect.getmembers(module, callable)
            if not name.startswith("_") and getattr(value, "__module__", "").startswith(module.__name__)
        }
    return {name: value for name, value in objects.items() if callable(value)}


def list_methods(value):
    members = (
        inspect.getmembers(value, lambda m: inspect.isroutine(m) and callable(m))
        if inspect.isclass(value)
        else []
    )
    return [
        method
        for name, method in members
        if not name.startswith("_") and name not in INTERNAL_NAMES
        if (getattr(method, "__module__", None) or "").startswith("minent")
    ]


PUBLIC_OBJECTS = list_public_objects()
all_objects = pytest.mark.parametrize("name", PUBLIC_OBJECTS)


@all_objects
def test_every_parameter_and_result_is_documented(name):
    value = PUBLIC_OBJECTS[name]
    assert f"::: {name}\n" in REFERENCE
    for function in [*[value] * (value not in FACTORY_MADE), *list_methods(value)]:
        docstring = inspect.getdoc(function)
        if function is minent.PathLineSentences:
            docstring += inspect.getdoc(minent.LineSentence)
        signature = inspect.signature(function)
        for parameter in signature.parameters.keys() - {"self"}:
            assert re.search(rf"^ +\**{parameter}: \S", docstring, re.MULTILINE), (function, parameter)
        if not inspect.isclass(function) and signature.return_annotation is not None:
            assert re.search(r"\b([Rr]eturn|Yield)", docstring), function


@all_objects
def test_example_gives_its_output(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value = PUBLIC_OBJECTS[name]
    test = doctest.DocTestParser().get_doctest(value.__doc__, {value.__name__: value}, name, None, 0)
    assert test.examples
    assert not doctest.DocTestRunner().run(test, out=sys.stdout.write).failed
