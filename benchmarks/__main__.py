"""python -m benchmarks DATA [SECTION...]: prints the tables of docs/benchmarks.md."""

import argparse
import compileall
import os
import platform
import warnings
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import facetui

SECTIONS = (
    "accuracy",
    "verdicts",
    "photos",
    "detection",
    "deep",
    "sorting",
    "speed",
    "busy",
    "workbench",
    "panes",
    "scale",
    "large",
    "kills",
)
_COLUMNS = ("What", "Measured")
_LIBRARIES = (
    "facetui",
    "numpy",
    "pillow",
    "onnxruntime",
    "textual",
    "scikit-learn",
    "opencv-contrib-python-headless",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("sections", nargs="*", metavar="section", help=f"any of {', '.join(SECTIONS)}")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}")
    if not given.data.is_dir():
        parser.error(f"{given.data} is not a folder")
    compileall.compile_dir(Path(facetui.__file__).parent, quiet=1)  # as an installed copy is
    warnings.filterwarnings("ignore", module="sklearn")
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}")
    for name in given.sections or SECTIONS:
        section = import_module(f"benchmarks.{name}")
        columns = getattr(section, "COLUMNS", _COLUMNS)
        print(f"\n## {name.capitalize()}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
        for row in section.measure(given.data.resolve()):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
