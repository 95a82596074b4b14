import numpy as np
import pytest
from PIL import Image

from facetui.engine.embedders.gradients import LENGTH, NO_MOVEMENT, Movement, describe


@pytest.fixture(scope="module")
def faces(sample_path):
    pictures = (Image.open(sample_path(person, 1)).convert("L") for person in range(1, 12))
    return np.array([each.resize((64, 64), Image.Resampling.BILINEAR) for each in pictures])


def apart(first, second):
    return np.linalg.norm(first - second, axis=-1)


def test_a_face_and_its_mirror_image_are_described_alike(faces):
    assert np.allclose(describe(faces), describe(faces[:, :, ::-1]), atol=0.02)


def test_a_description_does_not_depend_on_the_other_faces(faces):
    alone = np.concatenate([describe(face[None]) for face in faces], axis=1)
    assert np.allclose(describe(faces), alone, atol=1e-6)


@pytest.mark.parametrize("grey", [0, 131, 255])
def test_a_flat_picture_has_no_pattern(grey):
    assert np.allclose(describe(np.full((1, 64, 64), grey, np.uint8)), 0, atol=1e-6)


def test_a_ramp_fills_one_edge_direction_in_every_cell():
    ramp = np.add.outer(2 * np.arange(64), np.arange(64)).astype(np.uint8)[None]
    edges = describe(ramp)[0, 0, : 8 * 40].reshape(8, 40)
    # Steeper down than across and brighter below, so 0b01x: the last sign is that of either side.
    assert (edges[[0b010, 0b011]] > 0.5).all()
    assert (np.delete(edges, [0b010, 0b011], axis=0) < 0.25).all()


def test_uneven_light_matters_far_less_than_who_it_is(faces):
    shaded = (faces * np.linspace(0.3, 1, 64)).astype(np.uint8)
    [plain], [lit] = describe(faces), describe(shaded)
    assert apart(plain, lit).max() < 0.5 * apart(plain, np.roll(plain, 1, axis=0)).min()


def test_a_pose_imitates_really_moving_the_picture(faces):
    raised = np.pad(faces[:, 2:], ((0, 0), (0, 2), (0, 0)), "edge")
    still, imitated = describe(faces, movements=[NO_MOVEMENT, Movement(down=2)])
    [real] = describe(raised)
    assert (apart(imitated, real) < 0.7 * apart(still, real)).all()


def test_the_mask_fades_the_edges_and_spares_the_middle(faces):
    def change(rows, columns, mask_width):
        painted = faces.copy()
        painted[:, rows, columns] = 128
        return apart(describe(faces, mask_width), describe(painted, mask_width)).mean()

    corner, middle = slice(0, 12), slice(26, 38)
    assert change(corner, corner, 0.25) < 0.3 * change(corner, corner, None)
    assert change(middle, middle, 0.25) > 0.8 * change(middle, middle, None)


@pytest.mark.parametrize("shape", [(2, 2), (2, 512), (37, 15), (512, 512)])
def test_any_size_is_described(shape):
    descriptors = describe(np.random.default_rng(0).integers(0, 256, (3, *shape), np.uint8), 0.25)
    assert descriptors.shape == (1, 3, LENGTH)
    assert np.isfinite(descriptors).all()
    assert apart(descriptors[0, 0], descriptors[0, 1]) > 0
