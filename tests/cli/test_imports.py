import ast
from pathlib import Path

import facetui.cli

ALLOWED = {"Recipe", "Protocol", "DetectorOptions", "AlignmentSettings", "EmbedderSettings"}


def run_time_imports(node):
    if isinstance(node, ast.ImportFrom):
        yield from ((node.module, alias.name) for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from run_time_imports(child)


def test_commands_reach_the_engine_through_the_api():
    files = Path(facetui.cli.__file__).parent.glob("*.py")
    found = {each for file in files for each in run_time_imports(ast.parse(file.read_text()))}
    from_engine = {(module, name) for module, name in found if module.startswith("facetui.engine")}
    assert from_engine
    assert {name for module, name in from_engine if not module.startswith("facetui.engine.core")} <= ALLOWED
