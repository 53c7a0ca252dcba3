import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from evenface.metrics.detection import Ranking, auc, threshold_at, true_alert_share

faces = st.lists(st.tuples(st.booleans(), st.integers(-5, 5)), min_size=2).filter(
    lambda rows: len({label for label, _ in rows}) == 2
)


@given(faces)
def test_figures_agree_with_scikit_learn_despite_ties(rows):
    labels, scores = np.array(rows).T
    figures = Ranking.of(labels, scores).figures()
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    assert auc(labels, scores) == figures["auc"] == pytest.approx(roc_auc_score(labels, scores))
    assert figures["average_precision"] == pytest.approx(average_precision_score(labels, scores))
    assert figures["eer"] == pytest.approx(brentq(lambda x: 1 - x - np.interp(x, fpr, tpr), -1e-9, 1), abs=1e-6)
    assert figures["fpr_at_tpr_0.85"] == fpr[tpr >= 0.85].min()


@pytest.mark.parametrize("genuine", [99, 100, 999, 1000, 2500])
def test_a_fixed_rate_needs_enough_genuine_faces(genuine):
    labels = np.arange(genuine + 300) >= genuine
    scores = np.random.default_rng(0).normal(2 * labels)
    figures = Ranking.of(labels, scores).figures()
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    assert figures["tpr_at_fpr_0.01"] == (tpr[fpr <= 0.01].max() if genuine >= 100 else None)
    assert figures["tpr_at_fpr_0.001"] == (tpr[fpr <= 0.001].max() if genuine >= 1000 else None)


@pytest.mark.parametrize("labels", [[], [0, 0], [1]])
def test_one_class_has_no_ranking(labels):
    assert auc(labels, labels) is None
    assert set(Ranking.of(labels, labels).figures().values()) == {None}


def test_equal_error_threshold():
    assert Ranking.of([0, 0, 0, 1, 0, 1, 1, 1], range(8)).equal_error_threshold() == 4


@given(st.lists(st.integers(0, 9), min_size=10), st.sampled_from([0.1, 0.25, 0.5]))
def test_threshold_is_the_lowest_that_keeps_the_rate(scores, rate):
    threshold = threshold_at(scores, rate)
    assert np.mean(np.array(scores) >= threshold) <= rate < np.mean(np.array(scores) >= threshold - 1e-6)


def test_true_alert_share():
    assert true_alert_share(0.01, 0.01, 0.1) == pytest.approx(90 / (90 + 99))
    assert true_alert_share(0.01, 0, 1) is None
