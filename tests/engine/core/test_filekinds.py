import bz2
import gzip
import io
import lzma
import os
import pickle
import sqlite3
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from facetui.engine.core.filekinds import MODEL_MAGIC, Kind, kind_of, kind_of_stream

PICTURE = Image.fromarray(np.arange(32 * 32, dtype=np.uint8).reshape(32, 32))
LIST = "BMW/1.png;José\nBMW/2.png;김민준\n"


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(name):
    def write(stream):
        with zipfile.ZipFile(stream, "w") as file:
            file.writestr(name, "text")

    return written(write)


def tarred():
    def write(stream):
        with tarfile.open(fileobj=stream, mode="w") as file:
            file.addfile(tarfile.TarInfo("ana/1.png"))

    return written(write)


def tiff(tags):
    return written(lambda stream: PICTURE.save(stream, "TIFF", tiffinfo=tags))


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table faces (name)")
    return connection.serialize()


EXAMPLES = {
    Kind.MODEL: [MODEL_MAGIC + b"\1\0\0\0"],
    Kind.PICTURE: [b"P2\n# a comment\n1 1 255 7\n", b"\0\0\0\x18ftypheic\0\0\0\0", tiff({271: "Canon"})],
    Kind.CAMERA_RAW: [
        tiff({50706: b"\1\4\0\0"}),
        tiff({254: 1, 271: "NIKON", 330: 8}),
        b"II*\0\x10\0\0\0CR\2\0",
        b"\0\0\0\x18ftypcrx \0\0\0\1",
    ],
    Kind.VIDEO: [b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", b"RIFF\0\1\0\0AVI LIST\0\0"],
    Kind.ARCHIVE: [zipped("ana/1.png"), tarred(), gzip.compress(tarred()), lzma.compress(tarred())],
    Kind.OTHER_ARCHIVE: [b"7z\xbc\xaf\x27\x1c\0\4", b"Rar!\x1a\7\1\0"],
    Kind.COMPRESSED: [gzip.compress(b"1 0.5\n"), bz2.compress(b"1 0.5\n"), b"\x1f\x8b\x08"],
    Kind.NPY: [written(lambda stream: np.save(stream, [1]))],
    Kind.NPZ: [written(lambda stream: np.savez(stream, embeddings=[1]))],
    Kind.MATLAB: [written(lambda stream: savemat(stream, {"fea": [1]}))],
    Kind.PICKLE: [*(pickle.dumps([1], protocol) for protocol in (0, 2, 5)), zipped("net/data.pkl")],
    Kind.ONNX: [b"\x08\x07\x12\x07pytorch\x1a\x031.9"],
    Kind.SQLITE: [database()],
    Kind.OFFICE: [zipped("[Content_Types].xml")],
    Kind.PDF: [written(lambda stream: PICTURE.save(stream, "PDF"))],
    Kind.HTML: [b"\n<!DOCTYPE html><title>404</title>"],
    Kind.TEXT: [
        *(LIST.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        "a.png;José".encode("cp1252"),
        b"P1 ana/1.png\n",
        b"P1\t1\t2\nP2\t1\t2\n",
        b"P1 1 7 0.5\n",
        b"IIRS/1.png\n",
    ],
    Kind.EMPTY: [b""],
    Kind.BINARY: [np.random.default_rng(0).bytes(4096), np.linspace(0, 1, 99).tobytes(), bytes(64)],
}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_file_is_told_by_its_content(kind):
    for data in EXAMPLES[kind]:
        stream = io.BytesIO(data)
        assert kind_of_stream(stream) is kind, data[:40]
        assert stream.read() == data


@pytest.mark.parametrize("format", "JPEG PNG PPM TGA GIF BMP TIFF WEBP PCX SGI ICO JPEG2000".split())  # noqa: SIM905
def test_a_picture_needs_no_extension(tmp_path, format):
    PICTURE.save(tmp_path / "subject01.happy", format)
    assert kind_of(tmp_path / "subject01.happy") is Kind.PICTURE


def test_a_folder_and_a_pipe_are_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (kind_of(tmp_path), kind_of(tmp_path / "pipe")) == (Kind.FOLDER, Kind.DEVICE)
