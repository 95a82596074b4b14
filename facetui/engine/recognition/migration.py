"""Earlier model formats, restated as the current one. Nothing is trained again, so the answers stay."""

from typing import Any

import numpy as np

from facetui.engine.alignment.aligners import Aligner, PhotoAligner
from facetui.engine.alignment.crop_aligner import CropAligner
from facetui.engine.embedders.faces import face_ids, no_embeddings
from facetui.engine.recognition.container import Arrays
from facetui.engine.recognition.projections.gradient import constant_for

_PHOTO_FRAME = {"x": 0.0, "y": 0.0, "width": 0.8, "height": 0.8}
_NETWORK = ("hidden_weights", "hidden_biases", "output_weights", "output_biases")
# For each method: format 2's arrays, by those of format 1 that hold the same.
_RENAMED = {
    "gradient": {
        "projection.centre": "method.centre",
        "projection.axes": "method.axes",
        "index.vectors": "method.templates",
    },
    "eigenfaces": {"index.vectors": "method.gallery"},
    "ssd": {"projection.mean": "space.mean"},
    "network": {f"projection.{name}": f"method.{name}" for name in _NETWORK},
    "fisherfaces": {
        "projection.mean": "space.mean",
        "projection.fisherfaces": "method.fisherfaces",
        "index.vectors": "method.gallery",
    },
    "lbph": {},
}


def from_format_1(header: dict[str, Any], old: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 1 kept no ids, and no embeddings for `gradient`; those are made when the model is changed."""
    method, faces, people = header["recipe"]["method"], old["gallery.faces"], len(header["people"])
    arrays = {name: array for name, array in old.items() if name.startswith(("gallery.", "space."))}
    arrays |= {name: old[old_name] for name, old_name in _RENAMED[method].items()}
    arrays |= {"gallery.ids": face_ids(faces), "gallery.embeddings": no_embeddings(len(faces))}
    if "index.vectors" in arrays:
        arrays["index.labels"] = old["gallery.labels"]
    if method == "gradient":
        arrays["projection.constant"] = constant_for(people)
        arrays["index.labels"] = np.arange(people, dtype=np.int32)
    if method == "lbph":
        arrays["gallery.embeddings"] = old["method.counts"].reshape(len(faces), -1)
    aligner: dict[str, Any] = {
        "kind": Aligner.kind if header["recipe"]["crop"] == "never" else CropAligner.kind
    }
    if header["cropped"]:
        aligner = {"kind": PhotoAligner.kind, "frame": _PHOTO_FRAME}
    embedder = {"is_own_model": False, "weights_sha256": None}
    recipe = header["recipe"] | ({} if aligner["kind"] == Aligner.kind else {"detector": "trained-1"})
    return header | {"aligner": aligner, "embedder": embedder, "recipe": recipe}, arrays
