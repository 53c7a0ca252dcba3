import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm, ttest_1samp

from evenface.metrics.bootstrap import ranking_intervals
from evenface.metrics.detection import Ranking
from evenface.metrics.rates import Rate, margin_of_mean


def intervals_of(labels, scores, units):
    ranking = Ranking.of(labels, scores)
    return ranking_intervals(ranking, ranking.figures(), units)


@given(st.lists(st.booleans(), min_size=1), st.integers(1, 5))
def test_a_rate_has_the_exact_interval_however_many_frames_repeat_it(events, frames):
    rate = Rate.of(np.repeat(events, frames), np.repeat(np.arange(len(events)), frames))
    assert rate.interval == pytest.approx(binomtest(sum(events), len(events)).proportion_ci(), abs=1e-8)


def test_margin_of_a_mean_is_students_over_units():
    values = np.array([1.0, 4, 2, 8, 5])
    margin = margin_of_mean(np.repeat(values - 4, 3), np.repeat(np.arange(5), 3))
    assert 4 + margin == pytest.approx(ttest_1samp(values, 0).confidence_interval().high)


def test_repeating_frames_narrows_no_interval():
    labels = np.arange(80) % 2
    once = labels, np.random.default_rng(0).normal(labels), np.arange(80)
    repeated = intervals_of(*(np.repeat(column, 2) for column in once))
    for name, interval in intervals_of(*once).items():
        assert repeated[name] == pytest.approx(interval)


def test_a_perfect_ranking_is_not_certain():
    labels = np.arange(100) % 2
    intervals = intervals_of(labels, labels, np.arange(100))
    assert intervals["auc"] == pytest.approx([0.025 ** (1 / 50), 1])
    assert intervals["eer"] == pytest.approx([0, 1 - 0.025 ** (1 / 50)])


def test_auc_interval_covers_the_truth_with_correlated_frames():
    rng, units = np.random.default_rng(0), np.repeat(np.arange(60), 2)
    labels, truth, covered = units % 2, norm.cdf(1 / np.sqrt(2 * 1.09)), 0
    for _ in range(100):
        low, high = intervals_of(labels, rng.normal(size=60)[units] + rng.normal(labels, 0.3), units)["auc"]
        covered += low <= truth <= high
    assert 89 <= covered <= 99


def test_binning_and_blocks_keep_the_width_of_every_interval():
    rng, labels = np.random.default_rng(0), np.arange(40_000) % 2
    samples = [Ranking.of(labels, rng.normal(2 * labels)).figures() for _ in range(100)]
    scores = rng.normal(2 * labels)
    # Units numbered by score, as they are in a table without ids.
    for name, (low, high) in intervals_of(labels, scores, scores.argsort().argsort()).items():
        assert high - low == pytest.approx(2 * 1.96 * np.std([s[name] for s in samples]), rel=0.35), name
