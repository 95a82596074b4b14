"""The course program's flags, against its formulas written out in float64."""

import re
import shlex
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facetui.cli.main import run
from facetui.engine.core.settings import Size
from facetui.engine.inspection.course_faces import course_level

PEOPLE, COUNT, WIDTH, HEIGHT = 14, 11, 20, 25
PASTED = [(20, 30), (150, 50), (280, 70)]  # faces of 100x100 in the group picture
USERS = [f"nonsmiling_cropped\\{n:02}" for n in range(1, PEOPLE + 1)]
PROBE = "smiling_cropped/05.tga"


def resampled(grey, width, height):
    """Steps of at most 1.3, each by a triangle of one pixel's reach about the new pixel's corner."""
    across, down = grey.shape[1] / width, grey.shape[0] / height
    if max(across, down) > 1.3:
        across, down = (1.3, down * (1.3 / across)) if across > down else (across * (1.3 / down), 1.3)
        step = resampled(grey, int(grey.shape[1] / across + 1), int(grey.shape[0] / down + 1))
        return resampled(step, width, height)
    rows, columns = (
        np.maximum(1 - np.abs(np.arange(new)[:, None] * old / new - np.arange(old)), 0)
        for old, new in zip(grey.shape, (height, width), strict=True)
    )
    return rows @ grey @ columns.T


def stretch(values):
    return (values - values.min()) / np.ptp(values) * 255


def face(path):
    grey = np.sqrt((np.asarray(Image.open(path), float) ** 2).sum(axis=2) / 3)
    return stretch(resampled(grey, WIDTH, HEIGHT)).ravel()


class Direct:
    def __init__(self):
        self.enrolled = np.array([face(name.replace("\\", "/") + ".tga") for name in USERS])
        self.mean = self.enrolled.mean(axis=0)
        self.eigenfaces = np.linalg.svd(self.enrolled - self.mean, full_matrices=False).Vh[:COUNT]

    def rebuilt(self, vector):
        return self.mean + self.eigenfaces.T @ self.eigenfaces @ (vector - self.mean)

    def errors(self, path):
        return (((face(path) - self.enrolled) @ self.eigenfaces.T) ** 2).mean(axis=1)


def tga(path):
    """The pixels of the only kind of TGA that the course program reads."""
    data = Path(path).read_bytes()
    kind, width, height, bits, origin = struct.unpack("<2xB9x2H2B", data[:18])
    assert (kind, bits, origin) == (2, 24, 0)
    return np.frombuffer(data, np.uint8, 3 * width * height, 18).reshape(height, width, 3)[::-1, :, ::-1]


def assert_shows(path, vector):
    np.testing.assert_allclose(tga(path), np.dstack([stretch(vector).reshape(HEIGHT, WIDTH)] * 3), atol=0.51)


def number(line):
    """The last word of a line, which must be as a C++ stream prints it."""
    word = line.split()[-1]
    assert word == f"{float(word):g}"
    return pytest.approx(float(word), rel=2e-5)


def green_boxes(path):
    """The top left corner of each green outline."""
    green = np.pad((tga(path) == (100, 255, 100)).all(axis=2), 1)
    corners = green[1:-1, 1:-1] & ~green[:-2, 1:-1] & ~green[1:-1, :-2]
    return sorted(np.argwhere(corners)[:, ::-1].tolist())


@pytest.fixture(scope="module")
def handout(tmp_path_factory, sample_path):
    """Tinted TGA faces of differing sizes, lists as Windows writes them, and a .face and .user file."""
    home = tmp_path_factory.mktemp("handout")
    for picture, folder in enumerate(["nonsmiling_cropped", "smiling_cropped"], 1):
        (home / folder).mkdir()
        for person in range(1, PEOPLE + 1):
            grey = np.asarray(
                Image.open(sample_path(person, picture)).resize((80 + 2 * person, 99 + picture))
            )
            colour = np.dstack([grey, grey * 0.8, grey**2.0 / 400]).astype(np.uint8)
            Image.fromarray(colour).save(home / folder / f"{person:02}.tga", rle=person % 2)
        lines = (f"{folder}\\{person:02}.tga\r\n" for person in range(1, PEOPLE + 1))
        (home / folder / "list.txt").write_bytes("".join(lines).encode())
    group = Image.new("RGB", (400, 190), (90, 100, 110))
    for person, corner in zip((3, 7, 12), PASTED, strict=True):
        group.paste(Image.open(home / f"smiling_cropped/{person:02}.tga").resize((100, 100)), corner)
    group.save(home / "group1.tga")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        listing = "nonsmiling_cropped/list.txt"
        assert run(f"course --eigenfaces {COUNT} {WIDTH} {HEIGHT} {listing} my.face".split()) == 0
        assert run(f"course --constructuserbase my.face {listing} my.user".split()) == 0
    return home


@pytest.fixture
def main(handout, tmp_path, monkeypatch, command):
    monkeypatch.chdir(shutil.copytree(handout, tmp_path / "work"))
    return lambda line: command("course", *shlex.split(line))


def test_the_assignments_script_runs_unchanged(main):
    for line in [
        "--eigenfaces 10 50 50 nonsmiling_cropped/list.txt 50.face",
        "--constructuserbase 50.face nonsmiling_cropped/list.txt 50.user",
        "--recognizeface smiling_cropped/05.tga 50.user 50.face 5",
        "--projectface smiling_cropped/05.tga 50.face",
        "--testverification 50.user 50.face",
        "--morphfaces nonsmiling_cropped/01.tga nonsmiling_cropped/05.tga 50.face 0.1 res_01.out",
        "--findface group1.tga 50.face 0.45 0.55 0.01 mark 3 group1_res.tga",
    ]:
        assert main(line)[::2] == (0, "")
    assert tga("eigen_face_9.tga").shape == tga("res_01.out").shape == (50, 50, 3)
    np.testing.assert_allclose(green_boxes("group1_res.tga"), PASTED, atol=12)
    changed = (tga("group1_res.tga") != np.asarray(Image.open("group1.tga"))).any(axis=2)
    assert (tga("group1_res.tga")[changed] == (100, 255, 100)).all()


def test_a_large_face_verifies_against_a_user_file_from_another_program(main):
    direct = Direct()
    *eigenfaces, mean = np.fromfile("my.face", "<f8", offset=12).reshape(COUNT + 1, -1)[:, 1:]
    coefficients = np.array(eigenfaces) @ (direct.enrolled[0] - mean)
    Path("their.user").write_bytes(struct.pack(f"<i4si{COUNT}d", 1, b"ann", COUNT, *coefficients))
    assert " is a picture" in main("--verifyface nonsmiling_cropped/01.tga their.user ann my.face 0.001").out


@pytest.mark.parametrize("size", [(25, 25), (70, 9), (45, 60), (200, 150)])
def test_a_search_scales_each_colour_and_then_takes_the_grey(size):
    photo = np.random.default_rng(0).integers(0, 256, (80, 120, 3), np.uint8)
    expected = np.sqrt(np.mean([resampled(photo[..., c], *size) ** 2 for c in range(3)], axis=0))
    np.testing.assert_allclose(course_level(Image.fromarray(photo), Size(*size)), expected, atol=1e-3)


def test_the_smallest_faces_can_be_reached(main):
    assert main("--eigenfaces 2 2 3 smiling_cropped/list.txt tiny.face").status == 0


def test_eigenfaces_writes_the_principal_components(main):
    direct, data = Direct(), Path("my.face").read_bytes()
    assert struct.unpack_from("<3i", data) == (COUNT, WIDTH, HEIGHT)
    *eigenfaces, mean = np.frombuffer(data, "<f8", offset=12).reshape(COUNT + 1, -1)[:, 1:]
    np.testing.assert_allclose(mean, direct.mean, atol=1e-3)
    np.testing.assert_allclose(np.abs(eigenfaces @ direct.eigenfaces.T), np.eye(COUNT), atol=1e-3)
    assert_shows("average_face.tga", direct.mean)
    for index, eigenface in enumerate(eigenfaces):
        assert_shows(f"eigen_face_{index:02}.tga", eigenface)


def test_more_eigenfaces_than_the_rank_are_reduced(main):
    outcome = main("--eigenfaces 200 9 9 nonsmiling_cropped/list.txt big.face")
    assert "reduced to 13" in outcome.err
    assert struct.unpack_from("<i", Path("big.face").read_bytes()) == (13,)
    assert Path("eigen_face_012.tga").exists()


def test_projectface_and_isface_follow_the_reconstruction(main):
    direct, probe = Direct(), face(PROBE)
    assert main(f"--projectface {PROBE} my.face").status == 0
    assert_shows("original.tga", probe)
    assert_shows("reconstruction.tga", direct.rebuilt(probe))
    error = np.mean((probe - direct.rebuilt(probe)) ** 2)
    for most, words in [(error + 1, "is a face"), (error - 1, "is not a face")]:
        status, out, _ = main(f"--isface {PROBE} my.face {most}")
        (line,) = out.splitlines()
        assert (status, line.rpartition(" ")[0], number(line)) == (0, f"Image '{PROBE}' {words}; MSE:", error)


@pytest.mark.parametrize("count", [3, 99])
def test_recognizeface_ranks_by_the_mse_of_coefficients(main, count):
    errors = Direct().errors(PROBE)
    first, *lines = main(f"--recognizeface {PROBE} my.user my.face {count}").out.splitlines()
    assert first == f"Face '{PROBE}' recognized as being closest too:"
    expected = [(f"{n}: {USERS[who]}; MSE:", errors[who]) for n, who in enumerate(errors.argsort()[:count])]
    assert [(line.rpartition(" ")[0], number(line)) for line in lines] == expected


@pytest.mark.parametrize("name", ["nonsmiling_cropped\\05", "nonsmiling_cropped/05"])
def test_verifyface_compares_with_one_user(main, name):
    error = Direct().errors(PROBE)[4]
    for most, words in [(error + 1, "is"), (error - 1, "is not")]:
        first, second = main(f"--verifyface {PROBE} my.user '{name}' my.face {most}").out.splitlines()
        assert (first.split()[0], number(first)) == ("MSE:", error)
        assert second == f"Image '{PROBE}' {words} a picture of {name}'s face."


def test_testverification_counts_every_probe_against_every_user(main):
    direct, own = Direct(), np.eye(PEOPLE, dtype=bool)
    errors = np.array([direct.errors(f"smiling_cropped/{n:02}.tga") for n in range(1, PEOPLE + 1)])
    rows = [(t, np.mean(errors[~own] <= t), np.mean(errors[own] > t)) for t in range(0, 500_001, 1000)]
    *lines, best = main("--testverification my.user my.face").out.splitlines()
    assert lines == [f"{t} {fp:g} {fn:g}" for t, fp, fn in rows]
    assert best == "Best threshold: {}; fp: {:g}; fn: {:g}".format(*min(rows, key=lambda row: sum(row[1:])))
    assert main("--testverification my.user my.face nonsmiling_cropped/list.txt").out.startswith("0 0 0\n")


@pytest.mark.parametrize("at", [-0.5, 0.1, 1.5])
def test_morphfaces_writes_a_tga_whatever_its_name(main, at):
    direct = Direct()
    assert main(f"--morphfaces nonsmiling_cropped/01.tga {PROBE} my.face {at} res.png").status == 0
    assert_shows("res.png", direct.rebuilt((1 - at) * direct.enrolled[0] + at * face(PROBE)))


def test_findface_crops_the_window_of_least_mse_in_colour(main):
    direct, photo = Direct(), np.asarray(Image.open("group1.tga").resize((80, 46)))
    Image.fromarray(photo).save("small.tga")
    grey = np.sqrt((photo**2.0).mean(axis=2))
    windows = {
        (y, x): stretch(window).ravel()
        for y in range(46 - HEIGHT + 1)
        for x in range(80 - WIDTH + 1)
        if (window := grey[y : y + HEIGHT, x : x + WIDTH]).std() > 4
    }
    y, x = min(windows, key=lambda at: np.mean((windows[at] - direct.rebuilt(windows[at])) ** 2))
    assert main("--findface small.tga my.face 1 1 0.1 crop 3 out.tga").status == 0
    np.testing.assert_array_equal(tga("out.tga"), photo[y : y + HEIGHT, x : x + WIDTH])


def test_findface_takes_the_searchs_options_and_eigenfaces_of_any_length(main):
    line = "--findface group1.tga {} 0.22 0.26 0.01 mark 3 {} --score weighted --skin-vote"
    data = bytearray(Path("my.face").read_bytes())
    np.frombuffer(data, "<f8", offset=12).reshape(COUNT + 1, -1)[:-1, 1:] *= 30
    Path("long.face").write_bytes(data)
    assert main(line.format("my.face", "a.tga")).status == 0
    assert "not orthonormal" in main(line.format("long.face", "b.tga")).err
    assert len(green_boxes("a.tga")) == 3
    assert green_boxes("a.tga") == green_boxes("b.tga")


def test_reconstruct_opens_a_face_file_with_the_same_preprocessing(main, command):
    mse = command("reconstruct", "my.face", PROBE, "--format", "json").json["mse"]
    assert mse == number(main(f"--isface {PROBE} my.face 0").out)
    assert command("eigenfaces", "my.face", "--format", "json").json["components"] == COUNT
    assert command("morph", "my.face", PROBE, "group1.tga").status == 0
    assert "no people" in command("explain", "my.face", PROBE).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "exactly one of"),
        (f"--isface {PROBE} my.face 1 --isface {PROBE} my.face 2", "exactly one of"),
        (f"--isface {PROBE} my.face", "3 arguments"),
        (f"--isface {PROBE} my.face 1 2", "one too many"),
        (f"--isface {PROBE} my.face nan", "MAXMSE must be a number"),
        (f"--isface {PROBE} my.face 1 --skin-vote", "belongs to --findface"),
        ("--isface nobody.tga my.face 1", "cannot read nobody.tga"),
        (f"--recognizeface {PROBE} my.face my.user 1", "order of the arguments"),
        (f"--verifyface {PROBE} my.user 05 my.face 1", r"did you mean nonsmiling_cropped\\05"),
        ("--eigenfaces 5 -1 25 smiling_cropped/list.txt x.face", "WIDTH must be"),
        ("--eigenfaces 5 9 9 smiling_cropped/list.txt smiling_cropped/list.txt", "also an input"),
        (f"--constructuserbase my.face smiling_cropped/list.txt {PROBE}", "also an input"),
        ("--eigenfaces 5 9 9 smiling_cropped/list.txt my.user", "is a .user file"),
        ("--constructuserbase my.face smiling_cropped/list.txt group1.tga", "is a picture"),
        (f"--morphfaces {PROBE} {PROBE} my.face 0.5 smiling_cropped/list.txt", "is a text file"),
        ("--projectface average_face.tga my.face", "also an input"),
        (f"--morphfaces {PROBE} {PROBE} my.face 1e99 x", "position must be"),
        ("--findface group1.tga my.face 0.2 0.3 0.1 mark 1 group1.tga", "also an input"),
        ("--findface group1.tga my.face 0.2 0.3 1e-9 mark 1 x", "limit of 200 scales"),
        ("--findface group1.tga my.face 0.01 0.02 0.01 mark 1 x", "smaller than the 20x25 window"),
        ("--findface group1.tga my.face 0.2 0.3 0.1 paint 1 x", "one of crop, mark"),
    ],
)
def test_errors_exit_with_2_and_change_no_file(main, line, message):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before, (status, out, err) = files(), main(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert re.search(message, err)
    assert files() == before
