"""Recipes and figures, kept for the next time that the same data is opened. No face or name is in them.

Each run is a file of its own, so that two workbenches cannot lose each other's.
"""

import json
import os
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import explained
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.writing import replacing
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Origin
from facetui.engine.evaluation.sweep import Sweep, SweepCurve
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.session.state import Run, Setup, Swept

_UNREADABLE = (OSError, ValueError, TypeError, LookupError, AttributeError, FacetuiError)


def keep_run(run: Run) -> None:
    record = {"label": run.label, "figures": run.figures, "tuned": run.tuned, "model": run.model_file}
    _write(f"run-{sha256(ascii(run.key).encode()).hexdigest()[:16]}", run.setup, run.origin, record)


def keep_sweep(swept: Swept) -> None:
    curves = [curve._asdict() | {"recipe": curve.recipe.to_json()} for curve in swept.sweep.curves]
    _write("sweep", swept.setup, swept.sweep.origin, {"curves": curves, "notes": swept.sweep.notes})


def kept_runs(fingerprint: str, opened: Setup) -> tuple[Run, ...]:
    """The oldest first. A damaged file is passed over."""
    runs = []
    for path in _folder(fingerprint).glob("run-*.json"):
        with suppress(*_UNREADABLE):
            setup, origin, record = _read(path, opened)
            figures = {
                key: value if value is None else float(value) for key, value in record["figures"].items()
            }
            run = Run(str(record["label"]), setup, origin, figures, record["tuned"], None, record["model"])
            runs.append((path.stat().st_mtime_ns, run))
    return tuple(run for _, run in sorted(runs, key=lambda pair: pair[0]))


def kept_sweep(fingerprint: str, opened: Setup) -> Swept | None:
    with suppress(*_UNREADABLE):
        setup, origin, record = _read(_folder(fingerprint) / "sweep.json", opened)
        curves = [SweepCurve(**each | {"recipe": Recipe.of(each["recipe"])}) for each in record["curves"]]
        return Swept(setup, Sweep(origin, curves, tuple(record["notes"])))
    return None


def _folder(fingerprint: str) -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (home if home.is_absolute() else Path.home() / ".local" / "state") / "facetui" / fingerprint


def _write(name: str, setup: Setup, origin: Origin, record: dict[str, Any]) -> None:
    folder = _folder(origin.fingerprint)
    with explained("keep this run in", folder):
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    made_by = {
        "recipe": setup.recipe.to_json(),
        "protocol": setup.protocol.to_json(),
        "origin": origin._asdict(),
    }
    with replacing(folder / f"{name}.json", OutputKind.RUN) as stream:
        stream.write(json.dumps(made_by | record).encode())


def _read(path: Path, opened: Setup) -> tuple[Setup, Origin, dict[str, Any]]:
    record = json.loads(path.read_bytes())
    setup = replace(opened, recipe=Recipe.of(record["recipe"]), protocol=Protocol.of(record["protocol"]))
    return setup, Origin(**record["origin"]), record
