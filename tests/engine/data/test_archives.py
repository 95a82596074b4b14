import gzip
import io
import multiprocessing
import sys
import tarfile
import zipfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import open_dataset
from facetui.engine.data.images import read_image
from facetui.engine.data.samples import sample_id
from facetui.engine.data.table import read_rows

PIXELS = np.random.default_rng(0).integers(0, 256, (60, 40, 50), np.uint8)
PICTURES = {
    f"faces/{'José' if n < 30 else 'bob'}/{n}.pgm": b"P5 50 40 255\n" + PIXELS[n].tobytes() for n in range(60)
}
LITTER = {"__MACOSX/faces/bob/._1.pgm": b"\0", "faces/README": b"text"}
FORMATS = ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pack(files, format):
    name = f"set.{format}"
    if format == "zip":
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in files.items():
                archive.writestr(path, data)
        return name
    with tarfile.open(name, "w:" + format[4:]) as archive:
        for path, data in files.items():
            info = tarfile.TarInfo("./" + path)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return name


def pixels(path):
    return np.asarray(read_image(path).image)


@pytest.mark.parametrize("format", FORMATS)
def test_an_archive_is_read_as_its_folder(format):
    name = pack({**PICTURES, **LITTER, "faces/list.csv": b"bob/31.pgm;Robert\n"}, format)
    dataset = open_dataset(name)
    assert dataset.labels == ["bob"] * 30 + ["José"] * 30
    assert np.array_equal([pixels(each.path) for each in dataset.samples], np.roll(PIXELS, 30, axis=0))
    assert len(open_dataset(f"{name}/faces/bob/").samples) == 30
    [listed] = open_dataset(f"{name}/faces/list.csv").samples
    assert (listed.path, listed.person) == (f"{name}/faces/bob/31.pgm", "Robert")
    assert [path.name for path in Path().iterdir()] == [name]
    Path("copy").write_bytes(PICTURES["faces/bob/31.pgm"])
    assert sample_id(listed.path) == sample_id("copy")
    with pytest.raises(FacetuiError, match="no such file"):
        open_dataset(f"{name}/absent")


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
@pytest.mark.parametrize("format", ["zip", "tar"])
def test_threads_and_forked_workers_share_an_open_archive(format):
    name = pack(PICTURES, format)
    paths = [f"{name}/{path}" for path in PICTURES] * 5
    pixels(paths[0])
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(pixels, paths)), np.tile(PIXELS, (5, 1, 1)))
    with ProcessPoolExecutor(3, multiprocessing.get_context("fork")) as pool:
        assert list(pool.map(sample_id, paths, chunksize=50)) == list(map(sample_id, paths))


def test_a_changed_archive_is_read_afresh():
    assert read_rows(pack({"scores": b"1 0.5\n"}, "tar.gz"))[0].cells == ["1 0.5"]
    with pytest.raises(FacetuiError, match=r"2 files; name one, such as set\.tar\.gz/dev"):
        read_rows(pack({"dev": b"1 0.5\n", "eval": b"1 0.7\n"}, "tar.gz"))


def test_a_link_in_a_tar_never_leads_outside_it():
    Path("outside.pgm").write_bytes(PICTURES["faces/bob/31.pgm"])
    with tarfile.open(pack({"ana/1.pgm": PICTURES["faces/bob/30.pgm"]}, "tar"), "a") as archive:
        for name, target in {"ana/2.pgm": "1.pgm", "ana/3.pgm": str(Path("outside.pgm").absolute())}.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
    assert np.array_equal([pixels(each.path) for each in open_dataset("set.tar").samples], PIXELS[[30, 30]])


def test_bombs_are_refused(monkeypatch):
    monkeypatch.setattr("facetui.engine.data.unpacking.ANY_RATIO_BYTES", 10_000)
    Path("list.gz").write_bytes(gzip.compress(b"\n" * 10**6))
    for name in ("list.gz", *(pack({"ana/1.pgm": bytes(10**6)}, format) for format in ("zip", "tar.gz"))):
        with pytest.raises(FacetuiError, match="100 times its size"):
            open_dataset(name)


@pytest.mark.parametrize("format", ["zip", "tar", "tar.gz"])
def test_a_cut_archive_is_refused_and_not_read_in_part(format):
    path = Path(pack(PICTURES, format))
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(FacetuiError, match="cut short"):
        open_dataset(path)


FACES = np.array([read_image(f"@sample/s{n}/1.png").image.resize((32, 32)) for n in range(1, 7)])
GND = np.array([[1.0], [1], [2], [2], [10], [10]])


@pytest.mark.parametrize(
    "variables",
    [
        {"fea": FACES.transpose(0, 2, 1).reshape(6, -1).astype(float), "gnd": GND},
        {"X": FACES.reshape(6, -1).T / 255, "Y": GND.T},
        {"faces": FACES.transpose(1, 2, 0), "labels": np.array(["1", "1", "2", "2", "10", "10"], object)},
    ],
)
def test_a_matlab_file_gives_upright_faces(variables):
    savemat("set.mat", variables)
    dataset = open_dataset("set.mat")
    assert dataset.labels == ["1", "1", "2", "2", "10", "10"]
    assert np.array_equal([pixels(each.path) for each in dataset.samples], FACES)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"weights": GND}, "'weights', not faces"),
        ({"fea": np.ones((6, 10304)), "gnd": GND}, "reshape"),
        ({"fea": -np.ones((6, 256)), "gnd": GND}, "embeddings"),
    ],
)
def test_another_matlab_file_is_explained(variables, message):
    savemat("set.mat", variables)
    with pytest.raises(FacetuiError, match=message):
        open_dataset("set.mat")
