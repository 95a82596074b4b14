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

from facetui.api.datasets import Origin, Sweep, SweepCurve
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import explained
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.writing import replacing
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.session.counts import Counts
from facetui.tui.session.state import Run, Setup, SweepRun

_PROVIDER = next(option for option in Recipe.options() if option.name == "provider")
_UNREADABLE = (OSError, ValueError, TypeError, LookupError, AttributeError, FacetuiError)


def save(finished: Run | SweepRun) -> None:
    """A run replaces an earlier one of the same recipe and splits, and a sweep the last sweep."""
    record: dict[str, Any] = {"counts": finished.counts._asdict()}
    if isinstance(finished, Run):
        name, origin = f"run-{sha256(ascii(finished.key).encode()).hexdigest()[:16]}", finished.origin
        record |= {"label": finished.label, "figures": finished.figures}
        record |= {"tuned": finished.tuned, "model": finished.model_file}
    else:
        name, origin = "sweep", finished.sweep.origin
        curves = [curve._asdict() | {"recipe": curve.recipe.to_json()} for curve in finished.sweep.curves]
        record |= {"curves": curves, "notes": finished.sweep.notes}
    _write(name, finished.setup, origin, record)


def load_runs(fingerprint: str, opened: Setup) -> tuple[Run, ...]:
    """The oldest first. A damaged file is passed over."""
    runs = []
    for path in _folder(fingerprint).glob("run-*.json"):
        with suppress(*_UNREADABLE):
            setup, origin, record = _read(path, opened)
            figures = {
                key: value if value is None else float(value) for key, value in record["figures"].items()
            }
            label, tuned, model_file = str(record["label"]), record["tuned"], record["model"]
            run = Run(label, setup, origin, figures, tuned, None, model_file, _counts(record))
            runs.append((path.stat().st_mtime_ns, run))
    return tuple(run for _, run in sorted(runs, key=lambda pair: pair[0]))


def load_sweep(fingerprint: str, opened: Setup) -> SweepRun | None:
    with suppress(*_UNREADABLE):
        setup, origin, record = _read(_folder(fingerprint) / "sweep.json", opened)
        curves = [
            SweepCurve(**each | {"recipe": _recipe(each["recipe"], opened)}) for each in record["curves"]
        ]
        return SweepRun(setup, Sweep(origin, curves, tuple(record["notes"])), _counts(record))
    return None


def _recipe(values: dict[str, Any], opened: Setup) -> Recipe:
    """Code that it names stays unconfirmed, and a network runs on today's provider."""
    recipe = Recipe.from_file(values)
    return recipe.confirmed(None, opened.recipe.provider) if recipe.responds_to(_PROVIDER) else recipe


def _counts(record: dict[str, Any]) -> Counts:
    """Version 0.1.0 wrote none."""
    return Counts(**{name: int(count) for name, count in record.get("counts", {}).items()})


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
    setup = replace(
        opened, recipe=_recipe(record["recipe"], opened), protocol=Protocol.of(record["protocol"])
    )
    return setup, Origin(**record["origin"]), record
