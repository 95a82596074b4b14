import struct
import tracemalloc

import numpy as np
import pytest

import facetui
from facetui.engine.core.errors import FacetuiError
from facetui.engine.course import formats, program

EIGENFACES, MEAN = np.eye(6)[:2], np.arange(6.0) * 50
USERS = {"a\\01": [1.5, -2.0], "zoë": [0.0, 1e5]}


def face_bytes(eigenfaces=EIGENFACES, mean=MEAN):
    faces = (struct.pack("<2i6d", 3, 2, *face) for face in [*eigenfaces, mean])
    return struct.pack("<3i", len(eigenfaces), 3, 2) + b"".join(faces)


def user_bytes(users=USERS):
    rows = (name.encode() + struct.pack(f"<xi{len(row)}d", len(row), *row) for name, row in users.items())
    return struct.pack("<i", len(users)) + b"".join(rows)


def read_users(path):
    return formats.read_user_file(path, 2)


READERS = [(face_bytes(), formats.read_face_file), (user_bytes(), read_users)]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (path := tmp_path / "mine.face").write_bytes(data)
        return path

    return save


def test_a_face_file_is_read_and_written_byte_for_byte(saved, tmp_path):
    space = formats.read_face_file(saved(face_bytes()))
    assert (space.recipe.size, space.eigenfaces.tolist()) == ((3, 2), EIGENFACES.tolist())
    formats.write_face_file(space, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == face_bytes()


def test_a_user_file_is_read_and_written_byte_for_byte(saved, tmp_path):
    users = read_users(saved(user_bytes()))
    assert dict(zip(users.names, users.coefficients.tolist(), strict=True)) == USERS
    formats.write_user_file(users, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == user_bytes()


@pytest.mark.parametrize(("data", "read"), READERS, ids=["face", "user"])
def test_every_cut_and_any_excess_is_refused(saved, data, read):
    for length in range(len(data)):
        with pytest.raises(FacetuiError, match=r"mine\.face is not a whole"):
            read(saved(data[:length]))
    with pytest.raises(FacetuiError, match="too long"):
        read(saved(data + b"\0"))


@pytest.mark.parametrize(
    ("data", "read", "message"),
    [
        (struct.pack("<3i", 20_000, 512, 512), formats.read_face_file, "cut short, 12 bytes"),
        (struct.pack("<3i", 2**31 - 1, 2**31 - 1, 9), formats.read_face_file, "limits are"),
        (struct.pack("<3i", 1, -3, -2), formats.read_face_file, "limits are"),
        (face_bytes()[:12] + struct.pack("<2i", 2, 3) + face_bytes()[20:], formats.read_face_file, "size"),
        (user_bytes(), formats.read_face_file, "order of the arguments"),
        (b"FACETUI\0" + bytes(99), formats.read_face_file, "a facetui model"),
        (struct.pack("<i", 2**31 - 1) + bytes(99), read_users, "claims 2,147,483,647 users"),
        (struct.pack("<i2si", 1, b"a", 2**31 - 1) + bytes(99), read_users, "coefficients"),
        (face_bytes(), read_users, "order of the arguments"),
        (user_bytes({"a": [1, 2, 3]}), read_users, "3 coefficients a user, but the .face file has 2"),
        (user_bytes({"a": [1, np.nan]}), read_users, "of a hold NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_absurd_and_mismatched_files_are_refused_before_allocating(saved, data, read, message):
    path = saved(data)
    tracemalloc.start()
    try:
        with pytest.raises(FacetuiError, match=message):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def damaged(data, count):
    random = np.random.default_rng(0)
    pieces = [struct.pack("<d", each) for each in (np.nan, np.inf, 1e300, -3e5, 1e-310)]
    for _ in range(count):
        piece = pieces[random.integers(5)] if random.random() < 0.5 else random.bytes(random.integers(1, 5))
        at = random.integers(len(data))
        yield data[:at] + piece + data[at + len(piece) * (random.random() < 0.9) :]


def test_a_damaged_face_file_gives_numbers_or_the_one_error(saved):
    outcomes, picture = [], np.arange(6, dtype=np.uint8).reshape(2, 3)
    for data in damaged(face_bytes(), 400):
        try:
            facetui.eigenfaces(saved(data), notice=lambda note: None)
            outcomes.append(facetui.reconstruct(saved(data), picture, notice=lambda note: None).mse)
        except FacetuiError:
            continue
    assert 40 < len(outcomes) < 360
    assert np.isfinite(outcomes).all()


def test_a_damaged_user_file_gives_numbers_or_the_one_error(saved, sample_path):
    outcomes, space = [], formats.read_face_file(saved(face_bytes()))
    for data in damaged(user_bytes(), 400):
        try:
            outcomes.append(program.ranked_users(space, read_users(saved(data)), sample_path(1, 1), 2)[1][1])
        except FacetuiError:
            continue
    assert 40 < len(outcomes) < 360
    assert np.isfinite(outcomes).all()


def test_nan_can_be_looked_at_but_not_computed_with(saved):
    path = saved(face_bytes([EIGENFACES[0], [np.nan] * 6]))
    with pytest.warns(facetui.FacetuiWarning, match=r"NaN.* in eigenface 1, left blank"):
        first, second = facetui.eigenfaces(path).eigenfaces
    assert (first.tolist(), np.ptp(second)) == ([[255, 0, 0], [0, 0, 0]], 0)
    with pytest.raises(FacetuiError, match=r"NaN.* in eigenface 1"):
        facetui.reconstruct(path, first)


@pytest.mark.parametrize(
    ("eigenfaces", "note"),
    [
        (EIGENFACES * [[1], [2]], "eigenface 1 has length 2,"),
        (np.array([EIGENFACES[0], [0.6, 0.8, 0, 0, 0, 0]]), "eigenfaces 0 and 1 have dot product 0.6,"),
    ],
)
def test_skewed_eigenfaces_are_named_and_used_as_they_are(saved, eigenfaces, note):
    face = np.array([255, 0, 10, 20, 30, 40], np.uint8)
    with pytest.warns(facetui.FacetuiWarning, match=note):
        result = facetui.reconstruct(saved(face_bytes(eigenfaces)), face.reshape(2, 3))
    rebuilt = MEAN + sum((face - MEAN) @ each * each for each in eigenfaces)
    assert result.mse == pytest.approx(np.mean((face - rebuilt) ** 2))
    assert result.is_face is None
