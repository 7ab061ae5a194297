"""Runs the examples of the manual. As a script, it redraws the pictures in docs/images."""

import contextlib
import io
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib
from matplotlib import pyplot

DOCS = Path(__file__).parents[1]
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]

# A block of Python, and the block of text right after it that shows what it prints.
EXAMPLE = re.compile(
    r"(?<!<!-- not run -->\n)^```python\n((?s:.*?))^```\n(?:\n```text\n((?s:.*?))^```\n)?", re.M
)


def run(page, folder):
    """Run a page's examples in a folder, and yield what each prints and is shown to print."""
    matplotlib.use("agg")
    (Path(folder) / "images").mkdir(exist_ok=True)
    names = {}
    for code, shown in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, page.name, "exec"), names)
        pyplot.close("all")
        yield printed.getvalue(), shown


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for page in PAGES:
            print(page.name, len(list(run(page, scratch))), "examples")
        shutil.copytree(Path(scratch) / "images", DOCS / "images", dirs_exist_ok=True)
