import shutil
from pathlib import Path

import pytest

import facetui

FIRST, SECOND, THIRD, FOURTH = ([*range(start, start + 5)] for start in (1, 6, 11, 16))


@pytest.fixture
def labeller(heap):
    return facetui.label(heap)


def groups(collection):
    """As another program sees them: each one's faces, and its name."""
    found = facetui.cluster(collection)
    return {tuple(sorted(found.table.numbers[each.rows].tolist())): each.name for each in found.groups}


def suggested(labeller):
    return [
        (each.mend, sorted(each.faces), each.name, each.new_name) for each in labeller.review().suggestions
    ]


def test_faces_are_chosen_by_number_group_name_or_photo(labeller, heap):
    assert groups(heap) == dict.fromkeys(map(tuple, (FIRST, SECOND, THIRD, FOURTH)))
    assert labeller.name("group:3", "Ana").faces == 5
    assert labeller.name(["photos/IMG_0501.png", 7, "8"], "007").faces == 3
    assert labeller.name("person:007", "Bond").people == ["Bond"]
    assert labeller.name("Ana", "Ana") is None
    assert labeller.review().table.named_faces == dict.fromkeys(FIRST, "Ana") | dict.fromkeys(
        [6, 7, 8], "Bond"
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda labeller: labeller.name([2, 99], "Bob"), "no face 99"),
        (lambda labeller: labeller.name("Anna", "Bob"), "did you mean 'Ana'"),
        (lambda labeller: labeller.name(2, " "), "not a name"),
        (lambda labeller: labeller.name(2, "two\nlines"), "one line"),
        (lambda labeller: labeller.name("@sample/group.png", "Bob"), "not a photo of the collection"),
        (lambda labeller: labeller.split("Ana"), "nothing of their group"),
        (lambda labeller: labeller.merge(["Ana"]), "two people or groups"),
        (lambda labeller: labeller.forget("ana"), "nobody here is called"),
        (lambda labeller: labeller.suggestion(20), "no suggestion 20"),
    ],
)
def test_a_wrong_edit_changes_nothing(edit, message, labeller, heap):
    labeller.name(1, "Ana")
    before = heap.read_bytes()
    with pytest.raises(facetui.FacetuiError, match=message):
        edit(labeller)
    assert heap.read_bytes() == before


def test_each_edit_outlasts_clustering_and_is_undone_in_turn(labeller, heap):
    edits = [
        (lambda: labeller.name(FIRST, "Ana"), FIRST, "Ana"),
        (lambda: labeller.merge([6, 11]), SECOND + THIRD, None),
        (lambda: labeller.split(THIRD, "Cy"), SECOND, None),
        (lambda: labeller.split([16, 17]), [16, 17], None),
        (lambda: labeller.move(6, "Ana"), [*FIRST, 6], "Ana"),
        (lambda: labeller.move(7, 18), [7, 18, 19, 20], None),
        (lambda: labeller.exclude(1), [2, 3, 4, 5, 6], "Ana"),
        (lambda: labeller.merge([8, "Cy", "Ana"]), [2, 3, 4, 5, 6, 8, 9, 10, *THIRD], "Cy"),
        (lambda: labeller.restore(1), [*FIRST, 6, 8, 9, 10, *THIRD], "Cy"),
    ]
    states = [groups(heap)]
    for edit, faces, name in edits:
        edit()
        states.append(groups(heap))
        assert states[-1][tuple(faces)] == name
    assert len(labeller.log()) == len(edits)
    for state in reversed(states[:-1]):
        labeller.undo()
        assert groups(heap) == state
    with pytest.raises(facetui.FacetuiError, match="no edit to undo"):
        labeller.undo()


def test_a_rejected_suggestion_stays_away_even_after_a_renaming(labeller, heap):
    labeller.name([1, 2, 3], "Ana")
    assert suggested(labeller) == [("add", [4, 5], None, "Ana")]
    labeller.reject(labeller.suggestion(4)._replace(faces=[5]))
    assert suggested(labeller) == [("add", [4], None, "Ana")]
    labeller.accept(labeller.suggestion(4))
    labeller.name("Ana", "Anna")
    assert suggested(facetui.label(heap)) == [] and groups(heap)[1, 2, 3, 4] == "Anna"
    assert [face["face"] for face in facetui.find(heap, name="Anna").to_json() if face["face"] in (4, 5)] == [
        4
    ]


@pytest.mark.parametrize(
    ("mistake", "suggestion"),
    [
        (lambda labeller: labeller.name([*FIRST, 6], "Ana"), ("move", [6], "Ana", "Bob")),
        (lambda labeller: labeller.name([1, 2], "Anna"), ("merge", [1, 2], "Anna", "Ana")),
        (lambda labeller: labeller.name([16, 17, 18, 19], "Ana"), ("split", [16, 17, 18, 19], "Ana", None)),
    ],
)
def test_a_mistake_is_suggested_until_it_is_answered(mistake, suggestion, labeller):
    mistake(labeller)
    taken = labeller.review().table.named_faces
    for faces, name in ((FIRST, "Ana"), (SECOND, "Bob"), (THIRD, "Cy")):
        labeller.name(set(faces) - set(taken) or faces, name)
    labeller.exclude(20)
    assert suggested(labeller) == [suggestion]
    before = labeller.review().table.named_faces
    labeller.reject(labeller.review().suggestions[0])
    assert suggested(labeller) == [] and labeller.review().table.named_faces == before
    labeller.undo()
    labeller.accept(labeller.review().suggestions[0])
    assert suggested(labeller) == []
    assert {labeller.review().table.named_faces.get(face) for face in suggestion[1]} == {suggestion[3]}


def test_a_forgotten_person_leaves_no_trace_and_does_not_come_back(labeller, heap):
    Path("photos/Zelda Quux").mkdir()
    Path("photos/IMG_0201.png").rename("photos/Zelda Quux/first.png")
    shutil.copy("photos/IMG_0202.png", "photos/copy.png")
    facetui.scan("photos", heap)
    (
        labeller.name([1, 2, 6], "Zelda Qux"),
        labeller.name(SECOND, "Bob"),
        labeller.name("Zelda Qux", "Zelda Quux"),
    )
    labeller.name([3, 4], "Zelda Quux"), labeller.exclude(4)
    traces = [b"Zelda", *(each.tobytes()[:64] for each in labeller.review().table.embeddings[:5])]
    assert all(each in heap.read_bytes() for each in traces)

    assert labeller.forget("Zelda Quux")[:2] == (6, 6)
    assert [each.name for each in heap.parent.glob("heap*")] == ["heap.faces"]
    assert not any(each in heap.read_bytes() for each in traces)
    assert facetui.scan("photos", heap).faces == 15
    while labeller.log():
        labeller.undo()
    assert groups(heap) == dict.fromkeys(map(tuple, (SECOND, THIRD, FOURTH)))
    assert b"Zelda" not in heap.read_bytes()


def test_forgetting_one_face_of_a_photo_keeps_the_others(labeller, heap):
    facetui.scan("@sample/group.png", heap)
    labeller.name(21, "Ana"), labeller.name(22, "Bob")
    assert labeller.forget("Ana")[:2] == (1, 0)
    assert facetui.scan("@sample/group.png", heap).faces == 25
    assert labeller.review().table.named_faces == {22: "Bob"}
