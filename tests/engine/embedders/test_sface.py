import numpy as np
import pytest
from PIL import Image

from facetui.engine.alignment.landmarks import align
from facetui.engine.core import weights
from facetui.engine.detection.yunet import YuNet
from facetui.engine.embedders.onnx_network import OnnxNetwork
from facetui.engine.embedders.sface import SFace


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


def test_integer_arithmetic_agrees_with_the_files_floats(sface, faces):
    floats = OnnxNetwork(weights.require(weights.SFACE))
    assert floats.scaling == "raw"
    assert cosines(sface(faces), floats(faces)).diagonal().min() > 0.99


def test_an_embedding_does_not_depend_on_the_other_faces(sface, faces):
    assert np.array_equal(sface(faces[:2])[1], sface(faces[1:2])[0])


def test_a_dark_picture_embeds_like_a_light_one(sface, faces):
    assert cosines(sface(faces[:2] // 12), sface(faces[:2])).diagonal().min() > 0.85
