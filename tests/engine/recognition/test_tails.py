from statistics import NormalDist

import numpy as np
import pytest
from scipy import stats

from facetui.engine.recognition.tails import false_accept_threshold, observed_threshold, student_quantile


def test_the_observed_threshold_is_an_order_statistic():
    impostors = np.arange(199.0, 0, -1)
    assert [observed_threshold(impostors, rate) for rate in (0.0001, 0.05, 0.9999)] == [1, 10, 199]


def test_the_allowance_vanishes_with_many_people():
    assert false_accept_threshold(np.arange(199.0, 0, -1), 0.05, 10**9, 0.1) == pytest.approx(10)


@pytest.mark.parametrize("freedom", [3, 6, 40])
@pytest.mark.parametrize("share", [0.3, 0.95, 0.99])
def test_students_quantile_is_close_to_scipys(freedom, share):
    found = student_quantile(NormalDist().inv_cdf(share), freedom)
    assert found == pytest.approx(stats.t.ppf(share, freedom), rel=0.07)


@pytest.mark.parametrize("people", [2, 3, 6, 15])
def test_few_people_let_in_about_the_rate_or_less(people):
    logs = NormalDist(0, 0.1)
    samples = np.exp(np.random.default_rng(people).normal(logs.mean, logs.stdev, (500, people)))
    let_in = [logs.cdf(np.log(false_accept_threshold(each, 0.05, people, 0.1))) for each in samples]
    assert 0.01 <= np.mean(let_in) <= 0.055


def test_an_impostor_at_no_distance_leaves_no_room():
    assert false_accept_threshold(np.array([0.0, 0.5]), 0.05, 2, 0.1) == 0
