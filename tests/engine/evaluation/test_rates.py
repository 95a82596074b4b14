import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from facetui.engine.evaluation.rates import Rates


def drawn(seed):
    """Distances with many ties for odd seeds, in float32 for every third."""
    random = np.random.default_rng(seed)
    genuine, impostor = (random.normal(mean, 1, random.integers(1, 300)) for mean in (0, 1.5))
    if seed % 2:
        genuine, impostor = genuine.round(1), impostor.round(1)
    kind = np.float32 if seed % 3 == 0 else np.float64
    return genuine.astype(kind), impostor.astype(kind)


def counted(genuine, impostor, threshold):
    return (
        sum(each <= threshold for each in impostor.tolist()),
        sum(each > threshold for each in genuine.tolist()),
    )


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [([2, 4, 5], [1, 3], 5 / 12), ([3, 5, 6], [1, 2, 4, 7], 7 / 24), ([1, 1], [1, 1], 0.5), ([2], [1], 0)],
)
def test_equal_error_rate_of_hand_worked_similarities(genuine, impostor, eer):
    assert Rates.of(-np.array(genuine, float), -np.array(impostor, float)).eer == pytest.approx(eer)


@pytest.mark.parametrize("seed", range(12))
def test_sweep_and_auc_agree_with_scikit_learn(seed):
    genuine, impostor = drawn(seed)
    truth, scores = [1] * len(genuine) + [0] * len(impostor), -np.concatenate([genuine, impostor])
    fp, tp, thresholds = roc_curve(truth, scores, drop_intermediate=False)
    rates = Rates.of(genuine, impostor)
    curve = rates.sweep()
    np.testing.assert_array_equal(curve.threshold, -thresholds[1:])
    np.testing.assert_allclose([curve.fp_rate, curve.fn_rate], [fp[1:], 1 - tp[1:]], atol=1e-12)
    assert rates.auc == pytest.approx(roc_auc_score(truth, scores))
    gaps = np.abs(fp - (1 - tp))[1:]
    assert rates.eer == pytest.approx(min(((fp + 1 - tp) / 2)[1:][gaps <= gaps.min() + 1e-12]))


@pytest.mark.parametrize("seed", range(12))
def test_every_reported_threshold_gives_its_reported_counts(seed):
    genuine, impostor = drawn(seed)
    rates = Rates.of(genuine, impostor)
    outline = rates.outline(40)
    points = [rates.equal_error, rates.at(0.3), rates.at(-1e300), *map(rates.at_fp_rate, (1, 0.5, 0.1))]
    for threshold, *counts in [
        *(p[:3] for p in points if p),
        *zip(*(c.tolist() for c in outline[:3]), strict=True),
    ]:
        assert counted(genuine, impostor, threshold) == tuple(counts)
    assert (np.diff(outline.fp_rate) >= 0).all()
    assert (np.diff(outline.fn_rate) <= 0).all()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("target", [0.29, 0.1, 0.01])
def test_a_target_rate_is_met_with_the_fewest_misses_or_declared_too_fine(seed, target):
    genuine, impostor = drawn(seed)
    rates = Rates.of(genuine, impostor)
    point, curve = rates.at_fp_rate(target), rates.sweep()
    assert (point is None) == (target * len(impostor) < 1)
    if point:
        assert point.fp_rate <= target
        assert point.fn_rate == min(curve.fn_rate[curve.fp_rate <= target], default=1)


def test_a_threshold_is_not_rounded_up_to_a_float32_distance():
    rates = Rates.of(np.float32([0.3]), np.float32([0.9]))
    assert float(np.float32(0.3)) > 0.3
    assert rates.at(0.3).false_negatives == 1


def test_the_reported_threshold_is_short():
    assert Rates.of(np.array([0.123456789]), np.array([0.9])).equal_error.threshold == 0.1235
