"""A collection as a released version wrote it: sample people s2, s5, s6 and s7. Never remake it."""

import lzma
from pathlib import Path

import pytest

import facetui

STORED = Path(__file__).parents[2] / "fixtures" / "collection-1" / "gradient.faces.xz"


@pytest.fixture
def collection(tmp_path):
    (tmp_path / "old.faces").write_bytes(lzma.decompress(STORED.read_bytes()))
    return tmp_path / "old.faces"


def test_it_keeps_its_names_and_every_other_judgement(collection):
    found = facetui.cluster(collection)
    groups = {tuple(sorted(found.table.numbers[each.rows].tolist())): each.name for each in found.groups}
    assert groups == {
        (1, 2, 3, 4): "Zoë",
        (5,): None,  # rejected as Zoë
        (6, 7, 8, 9, 10): "007",
        (12, 13, 14, 15): None,  # 11 is excluded
        (16, 17): None,  # split off
        (18, 19, 20): None,
    }


def test_its_edits_can_still_be_undone(collection):
    labeller = facetui.label(collection)
    assert [labeller.undo().action for _ in range(3)] == ["split", "exclude", "name"]
    assert labeller.review().table.named_faces == dict.fromkeys([1, 2, 3], "Zoë")


def test_its_embeddings_still_match_new_ones(collection):
    distances = {
        each["face"]: each["distance"] for each in facetui.find(collection, "@sample/s5/7.png").to_json()
    }
    # Detectors round differently on other processors.
    assert distances == pytest.approx({9: 0.126, 6: 0.126, 7: 0.183, 8: 0.221, 10: 0.293}, abs=0.03)
