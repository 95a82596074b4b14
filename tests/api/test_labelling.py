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


def test_forgetting_spares_the_owner_of_a_name_that_was_a_mistake(labeller, heap):
    Path("photos/Bob").mkdir()
    Path("photos/IMG_0501.png").rename("photos/Bob/1.png")
    facetui.scan("photos", heap)
    labeller.name(FIRST, "Bob"), labeller.name("Bob", "Ana")
    assert labeller.forget("Ana")[:3] == (5, 5, 0)
    assert facetui.scan("photos", heap).forgotten == 5 and groups(heap)[tuple(SECOND)] is None


def test_forgetting_reaches_excluded_and_unseen_faces_and_lists_a_rejected_one(labeller, heap):
    Path("disk").mkdir()
    Path("photos/IMG_0503.png").rename("disk/a.png")
    facetui.scan("disk", heap)
    Path("disk").rename("unplugged")
    facetui.scan("photos", heap)
    labeller.name([6, 9, 10], "Bob"), labeller.unname(10), labeller.exclude([6, 7])
    forgotten = labeller.forget("person:Bob")
    assert (forgotten.faces, forgotten.doubtful_faces) == (4, [10])


def test_a_new_collection_takes_over_who_is_forgotten_and_excluded(labeller, heap):
    facetui.scan("@sample/group.png", heap)
    labeller.name(21, "Ana"), labeller.name(22, "Bob"), labeller.exclude(23), labeller.name(FIRST, "Cy")
    labeller.forget("Ana"), labeller.forget("Cy")
    expected = sorted(face["box"] for face in facetui.cluster(heap).faces)
    facetui.scan(heap, "new.faces", method="gradient", mask=True)
    assert facetui.scan("photos", "new.faces").forgotten == 5
    assert sorted(face["box"] for face in facetui.cluster("new.faces").faces) == expected


def test_a_number_that_is_also_a_name_must_say_which_it_is(labeller):
    labeller.name(FIRST, "7")
    with pytest.raises(facetui.FacetuiError, match="write person:7 or face:7"):
        labeller.name("7", "Bob")
    assert [labeller.name(each, "Bob").faces for each in ("face:7", "person:7")] == [1, 5]


def test_a_photo_that_has_changed_since_the_scan_is_not_used_under_its_label(labeller, heap):
    labeller.name(FIRST, "Ana")
    shutil.copy("photos/IMG_0501.png", "photos/IMG_0201.png")
    Path("photos/IMG_0202.png").rename("photos/two\nlines.png")
    with pytest.warns(facetui.FacetuiWarning, match="since it was scanned"):
        assert facetui.export(heap, "a.csv").faces == 3
    facetui.scan("photos", heap)
    with pytest.warns(facetui.FacetuiWarning, match="a list cannot hold it"):
        assert facetui.export(heap, "a.csv").faces == facetui.dataset("a.csv").to_json()["images"] == 3
    shutil.rmtree("photos")
    with pytest.raises(facetui.FacetuiError, match="run `facetui scan"):
        facetui.train(heap)
