import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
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


ENGINE = [
    "core",
    "data",
    "detection",
    "alignment",
    "embedders",
    "recognition",
    "evaluation",
    "collection",
    "inspection",
    "course",
]


def engine_imports():
    """Each module of the engine with those that it imports: in functions, for typing, or by a registry."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in (PACKAGE / "engine").rglob("*.py")
    }
    graph = {}
    for module, path in paths.items():
        names = {*imports(path), *re.findall(r'"(facetui\.engine[\w.]+):', path.read_text())}
        graph[module] = {name if name in paths else name.rpartition(".")[0] for name in names} & paths.keys()
    return graph


def test_the_engine_is_these_packages_and_no_loose_module():
    assert sorted(path.parent.name for path in (PACKAGE / "engine").glob("*/__init__.py")) == sorted(ENGINE)
    assert [path.name for path in (PACKAGE / "engine").glob("*.py")] == ["__init__.py"]


def test_each_package_of_the_engine_imports_only_from_those_before_it():
    edges = [(module, other) for module, others in engine_imports().items() for other in others]
    assert ("facetui.engine.recognition.loading", "facetui.engine.embedders.own") in edges  # in a function
    levels = [[ENGINE.index(name.split(".")[2]) for name in edge] for edge in edges]
    assert [edge for edge, (own, other) in zip(edges, levels, strict=True) if other > own] == []


def test_no_module_of_the_engine_imports_itself_by_any_route():
    TopologicalSorter(engine_imports()).prepare()  # raises CycleError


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
