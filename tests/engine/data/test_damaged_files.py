"""However a file is damaged, reading it gives a result or a FacetuiError of one line, and no warning."""

import gzip
import io
import random
import warnings
import zipfile

import numpy as np
import pytest
from PIL import Image

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import open_dataset
from facetui.engine.data.embeddings import read_embeddings
from facetui.engine.data.images import read_image
from facetui.engine.data.pairs import read_pairs
from facetui.engine.data.scores import read_scores

ROUNDS = 150
PIECES = [
    b"",
    *(bytes([byte]) for byte in b'\0\xff\n\r\t ,;"#/\\.-019'),
    b"nan",
    b"sep=",
    b"\xc2\xa0",
    b"9" * 30,
]
SAMPLE = open_dataset("@sample")


def damaged(data, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([*PIECES, rng.randbytes(1), data[at // 2 : at]])
        data = data[:at] + piece + data[at + rng.choice([0, 1, len(piece), len(piece), 5, len(data)]) :]
    return data


def picture(format):
    stream = io.BytesIO()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.arange(192, dtype=np.uint8).reshape(8, 8, 3)).save(stream, format, exif=exif)
    return stream.getvalue()


def embeddings(save):
    stream = io.BytesIO()
    save(stream, embeddings=np.eye(2), labels=["a", "b"], paths=["a.png", "b.png"])
    return stream.getvalue()


def zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("ana/1.png"), picture("PNG"), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def first_picture(path):
    return read_image(open_dataset(path).samples[0].path)


def pairs(path):
    return read_pairs(path, SAMPLE)


def scores(path):
    return read_scores([path])


def two_score_files(path):
    return read_scores([path, path])


FILES = {
    "zip": (first_picture, zipped()),
    "gzip": (scores, gzip.compress(b"1 0.9\n-1 0.1\n", mtime=0)),
    "utf-16": (scores, "1 0.9\n-1 0.1\n".encode("utf-16")),
    "list": (open_dataset, b"Title\npath;person\n@sample/s1/1.png;ana\n@sample/s2/1.png;bob\n"),
    "paths": (open_dataset, b"@sample/s1/1.png\n@sample/s1/2.png\n@sample/s2/1.png\n"),
    "pairs": (pairs, b"2\t1\ns1\t1\t2\ns1\t1\ts2\t1\ns3\t1\t2\ns3\t1\ts4\t1\n"),
    "path pairs": (pairs, b"s1/1.png,s1/2.png,1\ns1/1.png,s2/1.png,0\n"),
    "csv": (scores, b"probe_key,probe_subject_id,bio_ref_subject_id,score\np,a,a,0.9\np,a,b,0.1\nq,b,b,1\n"),
    "two columns": (scores, b"1 0.9\n-1 0.1\n1 0.8\n-1 0.3\n"),
    "four columns": (scores, b"a a p 0.9\nb a p 0.1\nb b q 0.8\n"),
    "one column": (two_score_files, b"0.9\n0.1\n0.8\n"),
    "npz": (read_embeddings, embeddings(np.savez)),
    "compressed npz": (read_embeddings, embeddings(np.savez_compressed)),
    **{
        format: (read_image, picture(format))
        for format in ("JPEG", "PNG", "PPM", "TGA", "GIF", "BMP", "TIFF")
    },
}


@pytest.mark.parametrize("kind", FILES)
def test_damage_raises_only_the_expected_error(tmp_path, kind):
    read, whole = FILES[kind]
    path = tmp_path / "file"
    path.write_bytes(whole)
    assert read(path)
    rng = random.Random(kind)
    messages = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", module=r"PIL\.")  # as the commands do
        for _ in range(ROUNDS):
            path.write_bytes(damaged(whole, rng))
            try:
                read(path)
            except FacetuiError as error:
                messages.append(str(error))
    assert messages
    assert all(str(path) in message and "\n" not in message for message in messages)
    assert not caught
