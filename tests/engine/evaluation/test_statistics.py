import numpy as np
import pytest

from facetui.engine.evaluation.statistics import paired_p_value, rate_interval


def test_one_picture_each_gives_wilsons_interval():
    interval = rate_interval(np.arange(100), np.arange(100) < 80, 100)
    assert interval == pytest.approx((0.7112, 0.8666), abs=0.001)


def test_more_pictures_of_the_same_outcome_do_not_narrow_the_interval():
    people, right = np.arange(20), np.arange(20) < 15
    assert rate_interval(people.repeat(30), right.repeat(30), 600) == pytest.approx(
        rate_interval(people, right, 20)
    )


def test_no_errors_still_leaves_doubt():
    assert rate_interval(np.arange(40).repeat(5), np.ones(200, bool), 200) == pytest.approx(
        (0.9124, 1), abs=0.001
    )


def test_intervals_cover_the_truth_when_people_differ():
    random, people = np.random.default_rng(0), np.arange(30).repeat(20)
    covered = 0
    for _ in range(400):
        low, high = rate_interval(people, random.random(600) < random.beta(1.6, 0.4, 30)[people], 600)
        covered += low <= 0.8 <= high
    assert 0.92 <= covered / 400 <= 0.99


@pytest.mark.parametrize(("gainers", "p"), [(0, 1), (1, 1), (5, 2 / 2**5), (8, 2 / 2**8)])
def test_the_paired_test_counts_people_not_pictures(gainers, p):
    people = np.arange(10).repeat(20)
    assert paired_p_value(people, np.ones(200, bool), people >= gainers) == pytest.approx(p)


def test_the_sampled_paired_test_matches_the_sign_test():
    first = np.arange(30) < 20  # 20 gains and 10 losses: the binomial tails hold 0.0987
    assert paired_p_value(np.arange(30), first, ~first) == pytest.approx(0.0987, abs=0.01)
