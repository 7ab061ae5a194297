"""The package's layers, and what importing it loads."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "randplantfor"
LAYERS = [
    ["arrays", "checks", "_core"],
    ["rng", "running", "design"],
    ["options"],
    ["models"],
    ["fitting"],
    ["io", "interpretation"],
    ["plots", "sklearn", "compat", "generics"],
    ["__init__"],
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}


@pytest.mark.parametrize(
    "path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: path.relative_to(PACKAGE).as_posix()
)
def test_a_module_imports_only_from_lower_layers(path):
    parts = path.relative_to(PACKAGE).with_suffix("").parts
    tree = ast.parse(path.read_text(encoding="utf-8"))
    # The shortcuts on a model, such as `plot`, import inside the method.
    nodes = tree.body if parts == ("models", "model") else ast.walk(tree)
    imported = {
        (node.module or alias.name).split(".")[0]
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.level == len(parts)
        for alias in node.names
    }
    assert {name for name in imported - {parts[0]} if LEVELS[name] >= LEVELS[parts[0]]} == set()


def test_importing_loads_no_other_large_package():
    code = "import sys, randplantfor; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = "formulaic joblib matplotlib narwhals rdata rpy2 scipy sklearn tqdm"
    assert loaded & set(heavy.split()) == set()
