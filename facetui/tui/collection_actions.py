"""Photos into a collection, and a data set out of one: the questions first, then the job."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from facetui.api.sources import is_collection, require_empty
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.paths import absolute
from facetui.tui.actions import ask_if_model_may_go, ask_output
from facetui.tui.host import Host
from facetui.tui.session import collections
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.prompts import PathPrompt

_METHODS = {
    "deep": "pretrained networks, and far more accurate",
    "gradient": "needs no extra and no download",
}


async def start_collection(host: Host) -> None:
    """From the photos that are open, or that are being opened."""
    state = host.session.state
    is_open = state.setup.sources and not state.external
    photos = state.setup.sources[0] if is_open else await host.ask(PathPrompt("Scan which photos?"))
    if not photos:
        return
    usual = f"{Path(absolute(photos)).stem.lstrip('@') or 'photos'}.faces"
    check = partial(check_output, kind=OutputKind.COLLECTION)
    prompt = PathPrompt("Keep the faces and their labels in which file?", usual, check=check, is_output=True)
    if not (path := await ask_if_model_may_go(host, partial(host.ask, prompt), keeps_given=True)):
        return
    options: dict[str, Any] = {"person": state.setup.person}
    if not is_collection(path):
        recipe, methods = state.setup.recipe, dict(_METHODS)
        if recipe.is_own_model and not recipe.is_unconfirmed:
            methods = {recipe.method: "your own", **methods}
        if (
            row := await host.ask(Choice("Compare the faces by which method?", list(methods.items())))
        ) is None:
            return
        method = list(methods)[row]
        options |= (
            recipe.to_json() if method == recipe.method else {"method": method, "provider": recipe.provider}
        )
    _scan(host, photos, path, options)


async def add_photos(host: Host) -> None:
    """Scanning also checks the photos that the collection has."""
    state = host.session.state
    assert state.collection
    table, recipe = state.collection.review.table, state.setup.recipe
    usual = os.path.commonpath([Path(each).parent for each in table.images]) if table.images else ""
    if photos := await host.ask(PathPrompt("Scan which photos into the collection?", usual)):
        is_allowed = table.recipe and table.recipe.method == recipe.method and not recipe.is_unconfirmed
        options = {"method": recipe.method if is_allowed else None, "provider": recipe.provider}
        _scan(host, photos, state.collection.path, options)


async def export_faces(host: Host) -> None:
    assert host.session.state.collection
    path = host.session.state.collection.path
    forms = [("A list", "each face's photo, person and box, in CSV"), ("Crops", "a folder for each person")]
    if (form := await host.ask(Choice("Export the named faces as what?", forms))) is None:
        return
    as_crops = form == 1
    if as_crops:
        target = await host.ask(
            PathPrompt("Save the crops in which new folder?", "people", check=require_empty, is_output=True)
        )
    else:
        target = await ask_output(host, "Save the list", "people.csv", OutputKind.LIST)
    if target:
        work = partial(collections.export, path, target, as_crops)
        host.session.start(Lane.WRITE, Activity.EXPORTING, work, target)


def _scan(host: Host, photos: str, path: str, options: dict[str, Any]) -> None:
    work = partial(collections.scan, host.session.state, photos, path, options)
    host.session.start(Lane.MODEL, Activity.SCANNING, work)
