import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, top_k_accuracy_score

from facetui.engine.evaluation import tally as tallying
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.rankings import NOT_A_FACE, STRANGERS, UNKNOWN
from facetui.engine.evaluation.tally import Tally


def tallied(truth, distances, verdicts=None, block=7):
    """People 0, 1, ... are the columns; a truth past them is a stranger."""
    distances = np.array(distances, float)
    people = distances.shape[1]
    names = [f"p{each}" for each in [*range(people), *truth]]
    tally = Tally(Catalogue.of(names, names), distances.size)
    verdicts = np.zeros(len(truth), int) if verdicts is None else np.array(verdicts)
    for start in range(0, len(truth), block):
        rows = np.arange(len(truth))[start : start + block]
        tally.add(people + rows, np.arange(people), distances[rows], verdicts[rows], 1.0)
    return tally


def test_a_hand_worked_case():
    distances = [[1, 2], [3, 2], [5, 4], [2, 2], [1.5, 9], [8, 9]]
    tally = tallied([0, 0, 1, 1, 2, 2], distances, [0, 0, 1, 1, 0, 2])
    found = tally.rankings()
    assert found.rank.tolist() == [1, 2, 1, 2, 0, 0]  # the tie counts against the probe
    assert found.cmc().tolist() == [0.5, 1]
    assert found.right.tolist() == [True, False, False, False, False, True]
    assert found.confusion == {
        (0, 0): 1,
        (0, 1): 1,
        (1, UNKNOWN): 2,
        (STRANGERS, 0): 1,
        (STRANGERS, NOT_A_FACE): 1,
    }
    assert found.confusion_axes() == ([0, 1, STRANGERS], [0, 1, UNKNOWN, NOT_A_FACE])
    assert found.matches(1) == [(1, 2), (0, 3)]
    assert found.open_set.at(4)[1:3] == (1, 2)
    assert found.open_set.sweep().false_negatives[-1] == 2  # no threshold mends a wrong first answer
    trials = tally.trials()
    assert trials.genuine.distance.tolist() == [1, 3, 4, 2]
    assert trials.closest_impostors(2) == [(6, 0, 1.5), (2, 1, 2)]
    assert trials.farthest_genuine(1) == [(4, 1, 4)]


@pytest.mark.parametrize("seed", range(4))
def test_identification_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth = np.repeat(np.arange(12), 9)
    distances = random.random((len(truth), 12)) - 0.4 * (truth[:, None] == np.arange(12))
    found, said = tallied(truth, distances).rankings(), distances.argmin(axis=1)
    for rank in (1, 3):
        assert found.rank_rate(rank) == pytest.approx(top_k_accuracy_score(truth, -distances, k=rank))
    assert dict(found.confusion) == {
        cell: n for cell, n in np.ndenumerate(confusion_matrix(truth, said)) if n
    }
    ours = [(each.precision, each.recall, each.f1, each.probes) for each in found.per_person()]
    np.testing.assert_allclose(np.transpose(ours), precision_recall_fscore_support(truth, said, average=None))

    order = random.permutation(len(truth))
    shuffled = tallied(truth[order], distances[order], block=50)
    assert shuffled.rankings().confusion == found.confusion
    assert shuffled.trials().rates.equal_error == tallied(truth, distances).trials().rates.equal_error


def test_too_many_impostors_are_thinned_over_every_person(monkeypatch):
    monkeypatch.setattr(tallying, "MAX_IMPOSTOR_TRIALS", 300)
    truth = np.arange(120) % 10
    tally = tallied(truth, np.random.default_rng(0).random((120, 10)), block=40)
    trials = tally.trials()
    assert len(trials.genuine) == 120
    assert 100 < len(trials.impostor) <= 300
    assert set(trials.impostor.reference.tolist()) == set(range(10))
    assert "sample" in tally.notes()[0]


def test_one_false_positive_and_no_false_negative_leave_the_doubt_of_ten_people():
    truth = np.arange(10).repeat(50)
    distances = 1.0 - (truth[:, None] == np.arange(10))
    distances[0, 1] = -1
    tally = tallied(truth, distances)
    names = [f"p{each}" for each in [*range(10), *truth]]
    assert tally.trials().eer_interval(Catalogue.of(names, names)).high == pytest.approx(0.088, abs=0.002)
