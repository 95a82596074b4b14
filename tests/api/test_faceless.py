import numpy as np

import facetui
from facetui import Verdict


def test_a_network_names_nothing_that_verify_calls_not_a_face(sample_arrays):
    faces, names = sample_arrays([1, 2, 3], [1, 2, 3])
    model = facetui.train(faces, names, method="network", size="24x24", notice=print)
    squares = np.random.default_rng(0).integers(0, 256, (20, 8, 8), np.uint8).repeat(8, 1).repeat(8, 2)
    own, *answers = facetui.recognize(model, [faces[0], *squares])
    assert own.person == "s1"
    # The network itself would have named some of them.
    assert any(answer.matches[0].distance <= answer.threshold for answer in answers)
    for square, answer in zip(squares, answers, strict=True):
        assert answer.verdict is facetui.verify(model, square, name="s1").verdict is Verdict.NOT_A_FACE
