"""Model files as released versions wrote them: sample people s1 to s4, pictures 1 to 3. Never remake them."""

import json
import lzma
from pathlib import Path

import pytest

import facetui

MODELS = sorted((Path(__file__).parents[2] / "fixtures").glob("format-*/*.model*"))


@pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")
@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_released_file_opens_whole_and_answers_as_it_did(path, tmp_path, request):
    name = path.name.partition(".")[0]
    if name == "deep":
        request.getfixturevalue("pretrained")
    # Detectors and networks round differently on other processors.
    slack = 0.03 if name in ("deep", "gradient-photos") else 1e-5
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    (tmp_path / "old.model").write_bytes(content)
    model = facetui.load(tmp_path / "old.model")
    assert model.gallery.counts == {"s1": 3, "s2": 3, "s3": 3, "s4": 3}
    assert path.name.startswith(model.recipe.method)
    assert len(facetui.eigenfaces(model).eigenfaces) == 6

    for probe, was in json.loads(path.with_name("answers.json").read_text())[name].items():
        (answer,) = facetui.recognize(model, probe)
        assert answer.verdict.key == was["verdict"]
        distances = {match.person: match.distance for match in answer.matches}
        assert distances == pytest.approx(was["distances"], rel=0.01, abs=slack)
    assert facetui.forget(model, "s1").gallery.people == ["s2", "s3", "s4"]
