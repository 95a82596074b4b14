"""Scanning one collection into another. Who was forgotten or excluded there stays so."""

import numpy as np

from facetui.engine.collection.given_names import matching_box
from facetui.engine.core.paths import StrPath
from facetui.engine.data.collection_file import compact, transaction

_FACES_OF = """
    SELECT faces.id, x, y, faces.width, faces.height, is_excluded FROM faces JOIN photos ON photos.id = photo
    WHERE sha256 = ? AND is_present
"""


def take_over_omissions(old: StrPath, new: StrPath) -> None:
    """For the photos that are new in `new`, before they are given names."""
    with transaction(old) as database:
        forgotten = dict(database.execute("SELECT sha256, bytes FROM forgotten_photos"))
        excluded = database.execute(
            "SELECT sha256 FROM photos JOIN faces ON photo = photos.id WHERE is_excluded"
        )
        concerned = forgotten.keys() | {content for (content,) in excluded}
        earlier = {content: database.execute(_FACES_OF, [content]).fetchall() for content in concerned}
    with transaction(new, writing=True) as database:
        database.executemany("INSERT OR IGNORE INTO forgotten_photos VALUES (?, ?)", forgotten.items())
        for content, kept in earlier.items():
            boxes = np.array([each[1:5] for each in kept]).reshape(-1, 4)
            for face, *box, _ in database.execute(f"{_FACES_OF} AND is_new", [content]).fetchall():
                if (same := matching_box(boxes, np.array(box))) is not None:
                    database.execute("UPDATE faces SET is_excluded = ? WHERE id = ?", [kept[same][5], face])
                elif content in forgotten:
                    database.execute("DELETE FROM faces WHERE id = ?", [face])
    if forgotten:
        compact(new)
