import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "facetui"
FORBIDDEN = {
    "engine": ("rich", "click", "textual", "facetui.render", "facetui.api", "facetui.cli", "facetui.tui"),
    "render": ("click", "textual", "facetui.api", "facetui.cli", "facetui.tui"),
    "api": ("rich", "click", "textual", "facetui.cli", "facetui.tui"),
    "tui": ("click", "facetui.cli"),
    "cli": ("textual",),
    ".": ("socket", "http", "urllib", "pickle", "sklearn", "cv2"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_point_one_way(layer):
    found = [(path.name, name) for path in (PACKAGE / layer).rglob("*.py") for name in imports(path)]
    found = [each for each in found if each != ("plain_pickle.py", "pickle")]  # it admits only plain data
    assert found
    assert not [each for each in found if f"{each[1]}.".startswith(tuple(f"{n}." for n in FORBIDDEN[layer]))]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], ["numpy", "rich", "textual", "PIL"]),
        (["evaluate", "--help"], ["numpy", "rich", "textual", "PIL"]),
        (["show", "@sample/s1/1.png"], ["textual"]),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    script = f"import sys, facetui.cli.main as m; assert m.run({arguments}) == 0; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not set(unwanted) & set(done.stdout.splitlines()[-1].split())
