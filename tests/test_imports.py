"""The package's layers, and what importing it loads."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "randplantfor"
LAYERS = [
    ["arrays", "checks", "messages", "_core"],
    ["rng", "running"],
    ["design"],
    ["objectives"],
    ["records"],
    ["fitting"],
    ["interpretation", "io"],
    ["inference", "r"],
    ["plots"],
    ["export"],
    ["models"],
    ["api"],
    ["sklearn", "compat"],
    ["__init__"],
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
}


HEAVY = {"formulaic", "joblib", "matplotlib", "narwhals", "rdata", "rpy2", "scipy", "sklearn"}
HEAVY |= {"jinja2", "openpyxl", "sqlglot", "tqdm"}


def imported_by(module, only_at_top=False):
    """Yield the names of other packages, and of our modules after a dot."""
    tree, package = MODULES[module], f"randplantfor.{module}".rpartition(".")[0]
    for node in tree.body if only_at_top else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                names = [f"{source}.{alias.name}", f"{source}.{alias.name}.__init__", source]
                names = [name.partition(".")[2] for name in [*names, f"{source}.__init__"]]
                yield "." + next(name for name in names if name in MODULES or name == "_core")


def ours(module, only_at_top=False):
    return {name[1:] for name in imported_by(module, only_at_top) if name[0] == "."} - {"_core"}


@cache
def is_heavy(module):
    loaded = set(imported_by(module, only_at_top=True))
    return bool(loaded & HEAVY) or any(map(is_heavy, ours(module, only_at_top=True)))


@pytest.mark.parametrize("module", MODULES)
def test_a_module_imports_only_from_lower_layers(module):
    layer = module.partition(".")[0]
    others = {name.partition(".")[0] for name in ours(module)} - {layer}
    assert {name for name in others if LEVELS[name] >= LEVELS[layer]} == set()


def test_there_is_no_import_circle():
    graph = TopologicalSorter({module: ours(module) for module in MODULES})
    assert set(graph.static_order()) == set(MODULES)


def test_an_import_inside_a_function_only_delays_a_heavy_library():
    delayed = [ours(module) - ours(module, only_at_top=True) for module in MODULES]
    assert [modules for modules in delayed if modules and not any(map(is_heavy, modules))] == []


def test_importing_loads_no_heavy_library():
    code = "import sys, randplantfor; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & HEAVY == set()
