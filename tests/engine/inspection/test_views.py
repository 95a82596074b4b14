import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA

import facetui
from facetui.engine.inspection.sheets import numbered, sheet

SIDE = 24


def stretch(vector):
    return ((vector - vector.min()) / np.ptp(vector) * 255).reshape(SIDE, SIDE)


def train(faces, names, **recipe):
    return facetui.train(faces, names, size=f"{SIDE}x{SIDE}", notice=lambda note: None, **recipe)


@pytest.fixture(scope="module")
def faces(sample_arrays):
    """Square already, so that nothing is resized."""
    pictures, _ = sample_arrays(range(1, 12), [1, 2, 3])
    return np.array([Image.fromarray(each).resize((SIDE, SIDE)) for each in pictures])


@pytest.fixture(scope="module")
def model(faces):
    return train(faces[:30], np.arange(30) // 3, method="eigenfaces", components=12, normalize="none")


@pytest.fixture(scope="module")
def peer(faces):
    return PCA(12, svd_solver="full").fit(faces[:30].reshape(30, -1).astype(float))


def test_the_basis_is_scikit_learns(model, peer):
    result = facetui.eigenfaces(model, 3)
    assert list(result.pictures) == ["average", "eigenface_1", "eigenface_2", "eigenface_3"]
    np.testing.assert_allclose(result.average, stretch(peer.mean_), atol=0.6)
    np.testing.assert_allclose(result.eigenfaces, [stretch(each) for each in peer.components_[:3]], atol=0.6)
    np.testing.assert_allclose(result.cumulative, peer.explained_variance_ratio_.cumsum(), rtol=1e-4)


def test_reconstructions_are_scikit_learns(model, peer, faces):
    result, probe = facetui.reconstruct(model, faces[31], np.array([12, 0, 5])), faces[31].ravel()
    assert [step.components for step in result.steps] == [0, 5, 12]
    for count, picture, mse in result.steps:
        expected = peer.mean_ + peer.transform([probe])[0, :count] @ peer.components_[:count]
        np.testing.assert_allclose(picture, stretch(expected), atol=0.6)
        assert mse == pytest.approx(np.mean((probe - expected) ** 2), rel=1e-4)
    assert result.mse == pytest.approx(mse, rel=1e-4)
    residual = 128 + 2 * 255 * (probe - expected) / np.ptp(probe)
    np.testing.assert_allclose(result.residual.ravel(), residual.clip(0, 255), atol=0.6)


def test_too_many_components_are_reduced_with_a_warning(model, faces):
    with pytest.warns(facetui.FacetuiWarning, match="reduced to 12"):
        assert [step.components for step in facetui.reconstruct(model, faces[0], "10:20").steps] == [
            10,
            11,
            12,
        ]


def test_the_verdict_is_the_models_unless_a_maximum_is_given(model, faces):
    noise = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE), np.uint8)
    assert facetui.reconstruct(model, faces[0], 1).is_face is True
    assert (result := facetui.reconstruct(model, noise)).is_face is False
    assert facetui.reconstruct(model, noise, max_mse=result.mse).is_face is True
    assert facetui.reconstruct(model, faces[0], max_mse=0).is_face is False


def test_a_morph_runs_through_both_reconstructions_and_beyond(model, peer, faces):
    result = facetui.morph(model, faces[0], faces[31], frames=5, start=-0.5, end=1.5)
    first, second = peer.inverse_transform(peer.transform(faces[[0, 31]].reshape(2, -1)))
    assert result.positions == [-0.5, 0, 0.5, 1, 1.5]
    expected = [stretch(first + at * (second - first)) for at in result.positions]
    np.testing.assert_allclose(result.frames, expected, atol=0.6)


@pytest.mark.parametrize(
    "options", [{"at": np.nan}, {"at": 1e300}, {"at": []}, {"at": "a"}, {"frames": 1}, {"frames": 10**9}]
)
def test_absurd_morphs_are_refused(model, faces, options):
    with pytest.raises(facetui.FacetuiError):
        facetui.morph(model, faces[0], faces[1], **options)


def test_pictures_get_back_the_shape_that_the_faces_had(sample_arrays):
    faces, names = sample_arrays([1, 2, 3], [1, 2])
    model = train(faces, names, mask=True)
    results = (
        facetui.eigenfaces(model),
        facetui.reconstruct(model, faces[0]),
        facetui.morph(model, *faces[:2]),
    )
    assert {each.shape for result in results for each in result.pictures.values()} == {(29, 24)}  # 112 by 92
    mask, masked = results[0].mask, results[1].pictures["masked"]
    assert mask[14, 12] > 250
    assert max(mask[0, 0], masked[0, 0], masked[-1, -1]) < 10


def test_a_space_with_no_eigenfaces_rebuilds_its_one_face(faces):
    model = train(faces[:1], ["ann"], method="ssd")
    assert facetui.eigenfaces(model).eigenfaces == []
    np.testing.assert_allclose(facetui.morph(model, *faces[1:3], 0.5).frames[0], stretch(faces[0]), atol=0.6)


def test_a_sheet_holds_its_pictures_in_reading_order():
    page = sheet([np.full((4, 3), level, np.uint8) for level in range(18)])
    np.testing.assert_array_equal(page[::6, ::5], np.arange(18).reshape(3, 6))


def test_numbered_names_sort():
    assert list(numbered("a", [None] * 10)) == [f"a_{n}" for n in range(10)]
    assert list(numbered("a", [None] * 10, 1))[::9] == ["a_01", "a_10"]
