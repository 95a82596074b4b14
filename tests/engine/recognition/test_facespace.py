import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA

from facetui.engine.core import limits
from facetui.engine.core.errors import FacetuiError
from facetui.engine.embedders.pixels import face_vectors
from facetui.engine.embedders.settings import NORMALIZATIONS
from facetui.engine.recognition.facespace import fit_face_space
from facetui.engine.recognition.recipe import Recipe


def smooth_faces(count, height, width):
    """Random walks across and down: like faces, they vary most in their slowest waves."""
    walks = np.random.default_rng(0).standard_normal((count, height, width), np.float32).cumsum(1).cumsum(2)
    return (128 + walks * (30 / walks.std())).clip(0, 255).astype(np.uint8)


def exact(faces, recipe):
    """Variances and directions, by a direct SVD."""
    rows = face_vectors(faces, recipe).astype(float)
    _, singular, directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return singular**2 / (len(faces) - 1), directions


@pytest.fixture(scope="module")
def many():
    """Too many, and too large, for the whole eigenproblem to be written down."""
    return smooth_faces(1600, 44, 36)


@pytest.mark.parametrize("shape", [(30, 12, 9), (200, 6, 5), (250, 20, 16), (400, 16, 14)])
def test_it_matches_a_direct_svd(shape):
    faces, recipe = smooth_faces(*shape), Recipe(components=12)
    space = fit_face_space(faces, recipe)
    variances, directions = exact(faces, recipe)
    np.testing.assert_allclose(space.eigenvalues, variances[:12], rtol=1e-4)
    np.testing.assert_allclose(np.abs(space.eigenfaces @ directions[:12].T), np.eye(12), atol=2e-3)
    assert space.total_variance == pytest.approx(variances.sum(), rel=1e-5)
    assert all(face[np.abs(face).argmax()] > 0 for face in space.eigenfaces)
    assert {each.dtype for each in (space.mean, space.eigenfaces, space.eigenvalues)} == {np.dtype("f4")}


def test_coefficients_reconstructions_and_residuals_match_scikit_learn():
    faces = smooth_faces(70, 14, 10)
    rows = faces.reshape(70, -1).astype(float)
    space = fit_face_space(faces[:60], Recipe(components=8, normalize="none"))
    pca = PCA(8, svd_solver="full").fit(rows[:60])
    coefficients = space.project(faces[60:])
    np.testing.assert_allclose(coefficients, pca.transform(rows[60:]), atol=0.01)
    rebuilt = pca.inverse_transform(pca.transform(rows[60:]))
    np.testing.assert_allclose(space.reconstruct(coefficients), rebuilt, atol=0.01)
    np.testing.assert_allclose(
        space.residual(faces[60:]), ((rows[60:] - rebuilt) ** 2).mean(axis=1), rtol=1e-4
    )
    first_three = coefficients[:, :3] @ pca.components_[:3] + pca.mean_
    np.testing.assert_allclose(space.reconstruct(coefficients[:, :3]), first_three, atol=0.01)


@pytest.mark.parametrize("checkerboard", [0, 1.5])
def test_a_large_set_keeps_as_much_variance_as_scikit_learns_randomized_solver(many, checkerboard):
    amounts = np.random.default_rng(1).normal(0, checkerboard, (len(many), 1, 1))
    signs = np.indices(many.shape[1:]).sum(axis=0) % 2 * 2 - 1
    faces = (many + amounts * signs).clip(0, 255).astype(np.uint8)
    rows = faces.reshape(len(faces), -1).astype(float)
    space = fit_face_space(faces, Recipe(components=80, normalize="none"))
    pca = PCA(80, svd_solver="randomized", random_state=0).fit(rows)
    ours, theirs = ((rows @ axes.T).var(axis=0, ddof=1) for axes in (space.eigenfaces, pca.components_))
    assert ours.sum() >= theirs.sum()
    np.testing.assert_allclose(space.eigenvalues, ours, rtol=5e-3)
    np.testing.assert_allclose(space.eigenfaces @ space.eigenfaces.T, np.eye(80), atol=1e-4)


def test_the_same_faces_give_the_same_space(many):
    first, second = (fit_face_space(many, Recipe(components=5)) for _ in range(2))
    np.testing.assert_array_equal(first.eigenfaces, second.eigenfaces)


def test_a_large_set_is_never_held_as_floats(many):
    faces = np.tile(many, (10, 1, 1))
    tracemalloc.start()
    fit_face_space(faces, Recipe(components=5)).project(faces)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * faces.nbytes


@pytest.mark.parametrize("share", [0.01, 0.7, 0.99, 1])
def test_a_share_of_variance_keeps_the_fewest_components_that_hold_it(share):
    faces, recipe = smooth_faces(150, 20, 20), Recipe(variance=share)
    variances, _ = exact(faces, recipe)
    needed = next(n for n in range(1, 150) if variances[:n].sum() >= share * variances.sum() - 1e-12)
    assert len(fit_face_space(faces, recipe).eigenfaces) == needed


@pytest.mark.parametrize("copies", [1, 30, 400])
@pytest.mark.parametrize("recipe", [Recipe(), Recipe(variance=1)], ids=["count", "variance"])
def test_only_the_rank_is_kept(many, copies, recipe):
    faces = np.repeat(many[:4], copies, axis=0)
    space = fit_face_space(faces, recipe)
    assert len(space.eigenfaces) == len(space.eigenvalues) == 3
    assert space.residual(many[:4]).max() < 1e-6 * space.residual(many[4:8]).min()


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
@pytest.mark.parametrize("copies", [1, 7])
def test_identical_faces_have_a_mean_and_no_components(many, normalize, copies):
    recipe = Recipe(normalize=normalize)
    space = fit_face_space(np.repeat(many[:1], copies, axis=0), recipe)
    assert space.total_variance == pytest.approx(0, abs=1e-6)
    assert space.project(many[:2]).shape == (2, 0)
    np.testing.assert_allclose(
        space.reconstruct(space.project(many[:1])), face_vectors(many[:1], recipe), atol=1e-4
    )
    assert space.residual(many[1:2]) > 0


def test_rounding_is_not_a_component(many):
    brighter = np.stack([many[0] // 7 * factor for factor in (1, 3, 5, 7)])
    assert len(fit_face_space(brighter, Recipe(normalize="unit")).eigenfaces) == 0


@pytest.mark.parametrize("count", [100, 1600])
def test_work_that_cannot_fit_names_the_option_to_change(monkeypatch, many, count):
    monkeypatch.setattr(limits, "memory_available", lambda: 1_000_000)
    monkeypatch.setattr(limits, "SURELY_FITS", 0)
    with pytest.raises(FacetuiError, match="smaller --size or --components"):
        fit_face_space(many[:count], Recipe())
