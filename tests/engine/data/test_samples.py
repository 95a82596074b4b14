import numpy as np

from facetui.engine.data.samples import sample_id

SHA256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_an_id_comes_from_the_content_alone(tmp_path):
    for name in ("ana.png", "bob.png"):
        (tmp_path / name).write_bytes(b"abc")
        assert sample_id(tmp_path / name) == SHA256_OF_ABC
    assert sample_id(np.array([[97, 98, 99]], np.uint8)) == SHA256_OF_ABC
