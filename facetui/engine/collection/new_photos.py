"""The last step of a scan: the faces of new photos get the labels that are theirs already."""

import os
from collections.abc import Sequence

import numpy as np

from facetui.engine.collection.editing import Editor
from facetui.engine.collection.given_names import given_names, same_faces
from facetui.engine.collection.reading import read_embeddings, read_table
from facetui.engine.collection.space import Space
from facetui.engine.core.paths import StrPath
from facetui.engine.data.collection_file import Database, transaction
from facetui.engine.data.dataset import Dataset

_EARLIER_VERSIONS = """
    SELECT new.id, max(old.id) FROM photos AS new
    JOIN photos AS old ON old.path = new.path AND NOT old.is_present
    WHERE new.is_new AND new.is_present GROUP BY new.id
"""


def label_new_photos(
    collection: StrPath, datasets: Sequence[Dataset], *, trusted: bool, everywhere: bool
) -> int:
    """Gives how many faces took a name from the `datasets`. No label that is there is replaced.

    Older photos are left as their owner has left them, unless names are wanted `everywhere`.
    """
    table = read_table(collection)
    names = {
        row: name for each in datasets for row, name in given_names(table, each, trusted=trusted).items()
    }
    with transaction(collection, writing=True) as database:
        if versions := database.execute(_EARLIER_VERSIONS).fetchall():
            space = Space.fit(table.embeddings, table.recipe)
            for new, old in versions:
                _inherit(database, new, old, space)
        unlabelled = database.execute(
            """SELECT faces.id FROM faces JOIN photos ON photos.id = photo
               WHERE (is_new OR ?) AND person IS NULL AND NOT is_excluded""",
            [everywhere],
        )
        waiting = {face for (face,) in unlabelled}
        named = {
            int(table.numbers[row]): name for row, name in names.items() if table.numbers[row] in waiting
        }
        editor = Editor(database, "import")
        for face, name in named.items():
            editor.assign([face], editor.person(name))
        editor.finish()
        seen = [[os.fsencode(image)] for image in table.images]  # another scan may be adding more
        database.executemany("UPDATE photos SET is_new = 0 WHERE path = ? AND is_present AND is_new", seen)
    return len(named)


def _inherit(database: Database, new: int, old: int, space: Space) -> None:
    """A photo that was edited keeps the labels of the faces that it still shows."""
    query = "SELECT id FROM faces WHERE photo = ? ORDER BY id"
    before, after = (np.ravel(database.execute(query, [photo]).fetchall()) for photo in (old, new))
    if not (len(before) and len(after)):
        return
    for row, column in same_faces(read_embeddings(database, before), read_embeddings(database, after), space):
        faces = {"old": int(before[row]), "new": int(after[column])}
        database.execute(
            """UPDATE faces
               SET (person, is_excluded) = (SELECT person, is_excluded FROM faces WHERE id = :old)
               WHERE id = :new AND person IS NULL""",
            faces,
        )
        database.execute("UPDATE OR IGNORE changes SET face = :new WHERE face = :old", faces)
        database.execute("UPDATE judgements SET face = :new WHERE face = :old", faces)
