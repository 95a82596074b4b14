"""Made-up embeddings, for sizes that no data set here has. They show time and memory, not accuracy."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

import facetui
from facetui.engine.collection.codes import update_codes
from facetui.engine.core.arrays import Floats, Ints, unit_length
from facetui.engine.data.collection_file import transaction
from facetui.engine.embedders.faces import Faces, face_ids
from facetui.engine.recognition.projections.deep import AVERAGE_FACE

_LENGTH = 12  # of an embedding, as SFace's are
_STRANGERS = 0.2  # the share of faces whose person is seen once
_ZIPF, _MOST_FACES = 1.7, 2000  # of the other people
_CLARITY = (0.5, 0.85)  # two faces of a person have a cosine of the geometric mean of theirs
_TWELVE_MEGAPIXELS, _SENSOR_NOISE = (4000, 3000), 3


class Heap(NamedTuple):
    embeddings: Floats  # (faces, 128)
    people: Ints


def heap(count: int, seed: int = 0) -> Heap:
    """In random order: a few people with many faces, many with a few, and strangers."""
    random, strangers = np.random.default_rng(seed), round(count * _STRANGERS)
    sizes = random.zipf(_ZIPF, count) + 1
    sizes = np.concatenate([np.ones(strangers, int), sizes[sizes <= _MOST_FACES]])
    sizes = sizes[: np.searchsorted(np.cumsum(sizes), count) + 1]
    people = random.permutation(np.repeat(np.arange(len(sizes)), sizes)[:count])
    embeddings = unit_length(random.standard_normal((count, len(AVERAGE_FACE)), np.float32))
    identities = unit_length(random.standard_normal((len(sizes), len(AVERAGE_FACE)), np.float32))
    clarity = random.uniform(*_CLARITY, (count, 1)).astype(np.float32)
    embeddings *= np.sqrt(1 - clarity)
    embeddings += np.sqrt(clarity) * identities[people] + AVERAGE_FACE
    return Heap(_LENGTH * embeddings, people)


def write_embeddings(made: Heap, path: Path) -> Path:
    """As `facetui embed` would, but with no paths or names."""
    np.savez(path, embeddings=made.embeddings, face_found=np.ones(len(made.people), bool), method="deep")
    return path


def add_faces(made: Heap, path: Path) -> None:
    """To a collection, each in a photo that is not there. They borrow the thumbnails of its other faces."""
    with transaction(path, writing=True) as database:
        Image.new("L", (1, 1)).save(dot := io.BytesIO(), "JPEG")
        thumbnails = [jpeg for (jpeg,) in database.execute("SELECT jpeg FROM thumbnails")] or [dot.getvalue()]
        (first,) = database.execute("SELECT 1 + coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
        numbers = range(first, first + len(made.people))
        database.executemany(
            "INSERT INTO photos VALUES (?, ?, ?, 0, '', 250, 250, '{}', 1, 0)",
            ((n, b"/photos/%04d/IMG_%07d.jpg" % (n // 1000, n), f"{n:064x}") for n in numbers),
        )
        database.executemany("INSERT INTO faces VALUES (?1, ?1, 70, 70, 110, 110, NULL, 0)", zip(numbers))
        vectors = map(np.ndarray.tobytes, made.embeddings)
        database.executemany("INSERT INTO embeddings VALUES (?, ?)", zip(numbers, vectors, strict=True))
        database.executemany(
            "INSERT INTO thumbnails VALUES (?, ?)", ((n, thumbnails[n % len(thumbnails)]) for n in numbers)
        )
    update_codes(path)


def write_model(made: Heap, pictures: Path, path: Path) -> Path:
    """A `deep` model of real `pictures`, and of the heap's faces with altered copies of their pixels."""
    model, random = (
        facetui.train(pictures, method="deep", notice=lambda message: None),
        np.random.default_rng(0),
    )
    real = model.gallery.enrolled
    faces: Faces = real[np.arange(len(made.people)) % len(real)]
    pixels = faces.pixels ^ random.integers(0, 4, faces.pixels.shape, np.uint8)
    faces = replace(faces, pixels=pixels, embeddings=made.embeddings, ids=face_ids(pixels))
    facetui.save(model.with_faces(faces, [f"person {each}" for each in made.people.tolist()]), path)
    return path


def write_large_photos(photos: Sequence[Path], folder: Path, copies: int) -> list[Path]:
    """Each enlarged to 12 megapixels with a sensor's noise, in `copies` that are cut a little differently."""
    random, written = np.random.default_rng(0), []
    folder.mkdir()
    for path, copy in product(photos, range(copies)):
        with Image.open(path) as photo:
            large = ImageOps.fit(photo.convert("RGB"), _TWELVE_MEGAPIXELS, bleed=0.01 * copy)
        noisy = np.asarray(large) + random.normal(0, _SENSOR_NOISE, (*large.size[::-1], 1)).astype(np.float32)
        written.append(folder / f"{path.stem}-{copy}.jpg")
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(written[-1], quality=92)
    return written
