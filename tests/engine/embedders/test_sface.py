import numpy as np
import pytest
from PIL import Image

from facetui.engine.alignment.landmarks import align
from facetui.engine.core import weights
from facetui.engine.core.onnx_runtime import Session
from facetui.engine.detection.yunet import YuNet
from facetui.engine.embedders.onnx_network import OnnxNetwork
from facetui.engine.embedders.sface import SFace
from facetui.engine.embedders.sface_integers import quantized_kernels, use_integers


@pytest.fixture(scope="module")
def sface(pretrained):
    return SFace()


@pytest.fixture(scope="module")
def faces(pretrained, sample_path):
    """Two pictures each of three people."""
    detector = YuNet()
    images = [Image.open(sample_path(person, picture)) for person in (1, 2, 6) for picture in (1, 3)]
    return np.array([align(image, detector.find_to_recognise(image)[0].landmarks) for image in images])


def cosines(first, second):
    first, second = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (first, second))
    return first @ second.T


def test_people_are_told_apart(sface, faces):
    similarity = cosines(sface(faces[::2]), sface(faces[1::2]))
    assert similarity.diagonal().min() > 0.6 > 0.45 > similarity[~np.eye(3, dtype=bool)].max()


@pytest.fixture(scope="module")
def floats(pretrained):
    return OnnxNetwork(weights.require(weights.SFACE))


def test_integer_arithmetic_agrees_with_the_files_floats(floats, faces):
    assert floats.scaling == "raw"
    session = Session(weights.require(weights.SFACE), prepare=use_integers)
    inputs = faces.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    integers = np.concatenate([session.run(face[None])[0] for face in inputs])
    assert cosines(integers, floats(faces)).diagonal().min() > 0.985


def test_no_two_neighbouring_levels_can_saturate_16_bits():
    kernels = np.random.default_rng(0).normal(size=(64, 32, 1, 1)).astype(np.float32)
    kernels[0], kernels[1] = 0, 1
    levels, scales = quantized_kernels(kernels)
    pairs = levels.astype(int).reshape(64, 16, 2)
    for inputs in ((255, 255), (255, 0), (0, 255)):
        assert np.abs(pairs @ inputs).max() < 2**15
    assert np.abs(kernels / scales[:, None, None, None] - levels).max() < 0.501
    assert np.abs(pairs[1:]).max(axis=(1, 2)).min() >= 63


def test_a_runtime_without_the_integer_operators_uses_floats(sface, faces, monkeypatch):
    monkeypatch.setattr(
        "facetui.engine.embedders.sface.use_integers", lambda graph: graph.set_output(graph.append("Unknown"))
    )
    assert cosines(SFace()(faces), sface(faces)).diagonal().min() > 0.97


def test_only_a_doubtful_face_is_averaged_with_its_mirror_image(sface, faces):
    clear = faces[np.linalg.norm(sface(faces), axis=1).argmax()]
    covered = clear.copy()
    covered[40:, :70] = 200
    for face, is_doubtful in ((clear, False), (covered, True)):
        assert np.array_equal(*sface(np.array([face, face[:, ::-1]]))) == is_doubtful


def test_an_embedding_does_not_depend_on_the_other_faces(sface, faces):
    assert np.array_equal(sface(faces[:2])[1], sface(faces[1:2])[0])


def test_a_dark_picture_embeds_like_a_light_one(sface, faces):
    assert cosines(sface(faces[:2] // 12), sface(faces[:2])).diagonal().min() > 0.85
