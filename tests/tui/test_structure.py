"""The workbench knows little of the engine, has no import cycle, and confines Textual's internals."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from textual.app import App

ROOT = Path(__file__).parents[2]
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in (ROOT / "facetui" / "tui").rglob("*.py")
}
SETTINGS = ("Recipe", "Protocol", "DetectorOptions")
NAMED_TUPLE_METHODS = {"_asdict", "_replace", "_fields", "_make"}


def imports(node, for_typing):
    """Every dotted name that is imported, at any depth; with `for_typing`, under TYPE_CHECKING too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "a relative import would escape these checks"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif for_typing or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, for_typing)


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name != "_"


def test_at_run_time_it_takes_only_core_and_settings_from_the_engine():
    used = {name for tree in TREES.values() for name in imports(tree, for_typing=False)}
    from_engine = {name for name in used if name.startswith("facetui.engine")}
    beyond_core = {name for name in from_engine if not name.startswith("facetui.engine.core.")}
    assert sorted(name.rpartition(".")[2] for name in beyond_core) == sorted(SETTINGS)


def test_no_module_imports_itself_by_any_route():
    graph = {}
    for module, tree in TREES.items():
        names = set(imports(tree, for_typing=True))
        modules = {name if name in TREES else name.rpartition(".")[0] for name in names}
        graph[module] = modules & TREES.keys()
    assert "facetui.tui.actions" in graph["facetui.tui.app"]  # imported inside a function
    panes = {module for module in TREES if module.startswith("facetui.tui.panes.")}
    graph["facetui.tui.panes"] |= panes  # imported by name, when first shown
    TopologicalSorter(graph).prepare()  # raises CycleError


def test_one_module_uses_textuals_private_api():
    def private_uses(tree):
        nodes = list(ast.walk(tree))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute) and is_private(node.attr)]
        methods = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
        own = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)} | methods
        own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        yield from {node.attr for node in attributes} - own - NAMED_TUPLE_METHODS
        yield from (name for name in methods if is_private(name) and hasattr(App, name))
        for name in imports(tree, for_typing=True):
            if name.startswith("textual.") and any(map(is_private, name.split("."))):
                yield name

    users = {module: uses for module, tree in TREES.items() if (uses := sorted(private_uses(tree)))}
    assert list(users) == ["facetui.tui.widgets.internals"], users


def test_the_job_runner_needs_neither_textual_nor_numpy():
    script = "import sys, facetui.tui.session.runner; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"textual", "numpy"} & set(done.stdout.split())
