"""Searching a large collection by way of its codes. The answer is the one that reading it all would give."""

import numpy as np

from facetui.engine.collection.codes import Codes, has_codes
from facetui.engine.collection.reading import faces_named, read_embeddings, read_faces
from facetui.engine.collection.search import Query, Scope, Search, search
from facetui.engine.collection.settings import CollectionSettings
from facetui.engine.collection.space import Space
from facetui.engine.collection.table import FaceTable
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.paths import StrPath
from facetui.engine.data.collection_file import transaction
from facetui.engine.embedders.interface import require_one_length

# Up to this shift of the person's mean, widening the bounds costs less than working them out again.
_SMALL_SHIFT = 0.05


def search_by_codes(
    collection: StrPath, sought: FaceTable | str, top: int | None, false_matches: float
) -> Search | None:
    """For the main faces of some examples, or for a name. None if the collection has no codes to go by."""
    recipe = CollectionSettings.read(collection).recipe
    with transaction(collection) as database:
        if not has_codes(database) or not len((codes := Codes(database)).numbers):
            return None
        space = Space.fit(read_embeddings(database, Space.sample_of(codes.numbers)), recipe)
        if space.axes is not None:  # whitening would magnify the codes' errors
            return None

        def table_of(numbers: Ints) -> FaceTable:
            return read_faces(database, collection, recipe, numbers)

        if isinstance(sought, str):
            examples = table_of(faces_named(database, sought))
            rows, own = examples.labels.require_rows_of(sought), examples.numbers
        else:
            examples, rows, own = sought, np.flatnonzero(sought.is_main), codes.numbers[:0]
        require_one_length([space.centre[None], examples.embeddings])
        scope = Scope(space, len(codes.numbers) - codes.excluded)
        query = Query.of(examples, rows, scope, false_matches)

        def vectors_of(numbers: Ints) -> Floats:
            table = table_of(numbers)
            return np.asarray(space.vectors(table.embeddings, table.heights)[~table.labels.excluded])

        bounds = codes.upper_bounds(query.references, space.centre)
        mean = query.refined_mean(vectors_of(codes.numbers[bounds >= query.sure]))
        if (shift := float(np.linalg.norm(mean - query.references[0]))) <= _SMALL_SHIFT:
            bounds += shift
        else:
            bounds = np.maximum(bounds, codes.upper_bounds(mean[None], space.centre))
        least = min(query.least, query.sure)
        if top is not None:  # the last that is listed is no worse than the last of any so many
            likely = min(top + codes.excluded, len(bounds))
            vectors = vectors_of(codes.numbers[np.argpartition(bounds, -likely)[-likely:]])
            least = min(least, float(np.sort(query.similarities(vectors, mean))[-top:].min(initial=np.inf)))
        table = table_of(np.union1d(codes.numbers[bounds >= least], own))
    if isinstance(sought, str):
        examples, rows = table, table.labels.require_rows_of(sought)
    return search(
        table,
        examples,
        rows,
        is_person=isinstance(sought, str),
        top=top,
        false_matches=false_matches,
        scope=scope,
    )
