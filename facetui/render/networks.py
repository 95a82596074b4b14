"""Pretrained files and embedded data sets, in words."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from facetui.render.document import Document, Facts, Remark
from facetui.render.figures import counted, people


def weights_report(files: Sequence[Mapping[str, Any]], named: Sequence[str]) -> Document:
    blocks: Document = []
    for file in files:
        blocks.append(Facts([("file", file["name"]), (file["state"], file["path"] or "not on this machine")]))
    if all(file["state"] == "ready" for file in files):
        return blocks
    command = shlex.join(["facetui", "weights", "--download", *named])
    mend = f"Run `{command}`. Offline, copy the files into a folder and name it in FACETUI_WEIGHTS."
    return [*blocks, Remark(mend, "doubt")]


def embedding_report(summary: Mapping[str, Any], path: str) -> Document:
    rows = [
        ("method", f"{summary['method']}, {counted(summary['length'], 'number')} a face"),
        ("embedded", f"{counted(summary['images'], 'picture')} of {people(summary['people'])}"),
    ]
    if summary["without_a_face"]:
        rows.append(("no face", f"{counted(len(summary['without_a_face']), 'picture')}, embedded whole"))
    if summary["attributes"]:
        rows.append(("attributes", ", ".join(summary["attributes"])))
    return [Facts(rows), Remark(f"saved {path}", "good")]
