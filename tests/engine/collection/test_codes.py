"""A search by a collection's codes against one that reads every embedding."""

import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from types import SimpleNamespace

import numpy as np
import pytest

import facetui
from benchmarks.synthetic import add_faces, heap
from facetui.engine.collection.codes import BLOCK, Codes, update_codes
from facetui.engine.collection.reading import read_table
from facetui.engine.collection.search import search
from facetui.engine.collection.settings import CollectionSettings
from facetui.engine.collection.shortlist import search_by_codes
from facetui.engine.collection.space import Space
from facetui.engine.core import threads
from facetui.engine.data import collection_file
from facetui.engine.recognition.recipe import Recipe

MADE = heap(2 * BLOCK + 500)
THEIRS = (1 + np.flatnonzero(MADE.people == np.argsort(np.bincount(MADE.people))[-30])).tolist()


@pytest.fixture(scope="module")
def _original(tmp_path_factory):
    path = tmp_path_factory.mktemp("codes") / "heap.faces"
    collection_file.create(path, CollectionSettings(Recipe(method="deep"), None).to_json())
    add_faces(MADE, path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE faces SET height = 20 + id % 90")
        database.execute("UPDATE photos SET is_present = 0 WHERE id % 50 = 0 OR id = ?", [THEIRS[-1]])
    labeller = facetui.label(path)
    present = set(labeller.review().table.numbers.tolist())
    own = [face for face in THEIRS if face in present]
    labeller.name(own[:4], "Ana")
    labeller.unname(own[3])
    labeller.exclude([own[4], *sorted(present - set(own))[::40]])
    return path


@pytest.fixture
def collection(_original, tmp_path):
    return shutil.copy(_original, tmp_path)


def listed(found):
    return (
        found.searched,
        found.matches,
        found.threshold,
        [(each["face"], each["match"]) for each in found.to_json()],
    )


@pytest.mark.parametrize("top", [None, 1, 60, 20_000])
@pytest.mark.parametrize("by_name", [True, False])
def test_the_answer_is_that_of_reading_everything(collection, table_of, top, by_name):
    table, example = read_table(collection), table_of(MADE.embeddings[[THEIRS[-1] - 1]])
    if by_name:
        expected = search(table, table, table.labels.rows_of("Ana"), is_person=True, top=top)
    else:
        expected = search(table, example, np.array([0]), top=top)
    found = search_by_codes(collection, "Ana" if by_name else example, top, 0.1)
    assert expected.matches > 5 and (len(found.table) < len(table) / 4 or top == 20_000)
    assert found.distances == pytest.approx(expected.distances, abs=2e-5)
    if top != 20_000:  # among so many, rounding orders a few otherwise
        assert listed(found) == listed(expected)


def test_no_similarity_exceeds_its_bound(collection):
    table = read_table(collection)
    space = Space.fit(table.embeddings, table.recipe)
    vectors = space.vectors(table.embeddings, table.heights)
    with collection_file.transaction(collection) as database:
        bounds = Codes(database).upper_bounds(vectors[:3], space.centre)
    slack = bounds - (vectors @ vectors[:3].T).max(axis=1)
    assert slack.min() > 0 and np.median(slack) < 0.06


def test_an_unknown_name_gets_the_usual_message(collection):
    with pytest.raises(facetui.FacetuiError, match="did you mean 'Ana'"):
        facetui.find(collection, name="Anna")


def test_a_forgotten_face_leaves_no_code_behind(collection):
    with collection_file.transaction(collection) as database:
        (levels,) = database.execute(
            "SELECT levels FROM codes WHERE block = ?", [THEIRS[0] // BLOCK]
        ).fetchone()
    place = THEIRS[0] % BLOCK - (THEIRS[0] < BLOCK)  # numbers start at 1
    code = levels[128 * place : 128 * (place + 1)]
    assert np.corrcoef(np.frombuffer(code, np.int8), MADE.embeddings[THEIRS[0] - 1])[0, 1] > 0.999
    facetui.label(collection).forget("Ana")
    with open(collection, "rb") as stream:  # noqa: PTH123
        content = stream.read()
    assert code[:48] not in content and code[-48:] not in content


def test_codes_follow_a_program_that_knows_nothing_of_them(collection):
    with collection_file.transaction(collection, writing=True) as database:
        database.execute("DELETE FROM photos WHERE id = 7")
    for coded in ([1], [0, 1]):
        with collection_file.transaction(collection) as database:
            assert [block for (block,) in database.execute("SELECT block FROM codes")] == coded
            assert np.array_equal(Codes(database).numbers, read_table(collection).numbers)
        update_codes(collection)


def test_threads_take_turns_at_the_connection(collection, monkeypatch):
    """From Python 3.12, two threads that run one statement at once can get each other's rows, or none."""
    references, centre = np.eye(2, 128, dtype=np.float32), np.zeros(128, np.float32)
    meeting, met = threading.Barrier(2, timeout=0.2), []

    def execute(query, *values):
        if "levels" in query:
            with suppress(threading.BrokenBarrierError):
                met.append(meeting.wait())
        return database.execute(query, *values)

    with collection_file.transaction(collection) as database:
        expected = Codes(database).upper_bounds(references, centre)
        monkeypatch.setattr(threads, "math_threads", lambda: 2)
        bounds = Codes(SimpleNamespace(execute=execute)).upper_bounds(references, centre)
    assert not met and np.array_equal(bounds, expected)
