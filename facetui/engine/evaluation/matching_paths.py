"""Which row of a file of embeddings belongs to which picture of a data set."""

import os
from collections import defaultdict
from collections.abc import Sequence

from facetui.engine.core.arrays import Floats
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import Dataset, in_natural_order
from facetui.engine.data.embeddings import Embeddings
from facetui.engine.data.names import composed
from facetui.engine.data.samples import Sample


def vectors_of(embeddings: Embeddings, images: Sequence[str]) -> Floats:
    """(images, length). The file may have been written elsewhere, so paths are matched by their endings.

    The longest ending wins. It must be the only one, and no two pictures may share a row.
    """
    if not embeddings.paths:
        raise FacetuiError(
            f"{embeddings.name} has no `paths`, by which its rows are matched with the pictures"
        )
    parts, by_ending = list(map(_parts, embeddings.paths)), defaultdict(list)
    for row, names in enumerate(parts):
        for length in range(1, len(names) + 1):
            by_ending[names[:length]].append(row)
    rows = []
    owners: dict[int, tuple[str, ...]] = {}
    for image in images:
        wanted = _parts(image)
        length = next((n for n in range(len(wanted), 0, -1) if wanted[:n] in by_ending), 0)
        candidates = by_ending.get(wanted[:length], [])
        # A path that leads to another file here, or differs in the last folder, is another picture's.
        is_same = bool(candidates) and (
            length == len(parts[candidates[0]])
            or (length > 1 and not os.path.exists(embeddings.paths[candidates[0]]))  # noqa: PTH110
        )
        if not is_same:
            raise FacetuiError(
                f"{embeddings.name} has no embedding of {image}; it needs one for every picture"
            )
        if len(candidates) > 1 or owners.setdefault(candidates[0], wanted) != wanted:
            raise FacetuiError(
                f"the paths in {embeddings.name} do not tell which row is {image}; give more of each"
            )
        rows.append(candidates[0])
    return embeddings.vectors[rows]


def as_dataset(source: str, embeddings: Embeddings) -> Dataset:
    """The pictures that the embeddings were made of."""
    if not embeddings.paths:
        raise FacetuiError(
            f"{source} has no `paths`, so its pictures cannot be read; `facetui scores` takes it as it is"
        )
    listed = enumerate(zip(embeddings.paths, embeddings.people, strict=True))
    samples = [Sample(path, person, embeddings.attributes_of(row)) for row, (path, person) in listed]
    return Dataset(source, embeddings.name, in_natural_order(samples), has_stated_names=True)


def _parts(path: str) -> tuple[str, ...]:
    """From the file's name up."""
    whole = os.path.realpath(path) if os.path.exists(path) else path  # noqa: PTH110 (Path raises for odd names)
    return tuple(composed(whole).replace("\\", "/").removeprefix("./").split("/")[::-1])
