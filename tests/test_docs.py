"""Every example of the manual and of the docstrings runs, and prints what is shown."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import randplantfor

DOCS = Path(__file__).parents[1] / "docs"
examples = runpy.run_path(DOCS / "site" / "examples.py")


@pytest.mark.parametrize("page", examples["PAGES"], ids=lambda page: page.name)
def test_a_page_prints_and_draws_what_it_shows(page, tmp_path):
    for printed, shown in examples["run"](page, tmp_path):
        if shown:
            assert printed.split() == shown.split()
    pictures = set(re.findall(r"\]\((images/.*?)\)", page.read_text(encoding="utf-8")))
    assert pictures <= {f"images/{path.name}" for path in (tmp_path / "images").iterdir()}


def test_the_first_example_prints_what_the_readme_shows(capsys):
    runpy.run_path(DOCS / "example.py")
    first_lines = capsys.readouterr().out
    assert first_lines in (DOCS.parent / "README.md").read_text(encoding="utf-8")


def test_docstring_examples():
    names = [found.name for found in pkgutil.walk_packages(randplantfor.__path__, "randplantfor.")]
    public = {name: getattr(randplantfor, name) for name in randplantfor.__all__}
    results = [doctest.testmod(importlib.import_module(name), extraglobs=public) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^::: randplantfor\.(\w+)$", (DOCS / "reference.md").read_text(), re.M)
    assert set(randplantfor.__all__) <= set(listed)
