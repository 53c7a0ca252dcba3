import numpy as np
import pytest

from evenface.metrics.groups import Verdicts, group_gaps, spread_interval
from evenface.metrics.individual import disagreement, nearest_pairs, worst_served
from evenface.metrics.rates import Rate


def group(genuine, false_alarms, forged, caught):
    flagged = np.r_[np.arange(genuine) < false_alarms, np.arange(forged) < caught]
    return Verdicts.of(np.arange(genuine + forged) >= genuine, flagged, np.arange(genuine + forged))


def test_the_worked_example():
    gaps, intervals = group_gaps([group(10, 1, 10, 9), group(30, 9, 10, 6), group(10, 0, 20, 20)])
    assert gaps == pytest.approx(
        {"g_fpr": 0.3, "g_tpr": 0.4, "f_fpr": 0.4, "f_eo": 0.825, "f_dp": 7 / 24, "f_oae": 0.325, "f_meo": 0.4}
    )
    assert all(low <= gaps[name] <= high for name, (low, high) in intervals.items())


def test_a_group_is_left_out_only_of_the_rate_that_it_lacks():
    gaps, _ = group_gaps([group(10, 1, 10, 9), group(10, 3, 0, 0), group(0, 0, 10, 5)])
    assert (gaps["g_fpr"], gaps["g_tpr"], gaps["f_eo"]) == pytest.approx((0.2, 0.4, 0.6))


def test_a_gap_is_found_when_real_and_seldom_otherwise():
    rng = np.random.default_rng(0)

    def found(rates):
        return spread_interval([Rate(count, 300, 300) for count in rng.binomial(300, rates)])[0] > 0

    assert sum(found([0.05] * 7) for _ in range(200)) <= 10
    assert sum(found([0.05] * 6 + [0.2]) for _ in range(200)) >= 190


def test_neighbours_share_the_label_and_not_the_source():
    places = np.arange(9.0)
    fake, sources = places == 1, np.array([0, 1, 0, 3, 4, 5, 6, 7, 8])
    pairs = nearest_pairs(np.abs(places[:, None] - places), fake, sources)
    assert pairs[1][pairs[0] == 0].tolist() == [3, 4, 5, 6, 7]
    faces, shares = disagreement(pairs, places == 3)
    assert dict(zip(faces, shares, strict=True)) == {0: 0.2, 2: 0.2, 3: 1, 4: 0.2, 5: 0.2, 6: 0.2, 7: 0.2, 8: 0.2}


def test_worst_served_beside_chance():
    # Two alarms on two files each of 10 people land on one person once in 19 deals.
    people = np.r_[np.repeat(np.arange(10), 2), 10, 11]  # the last two have one file each, and don't count
    served = worst_served(people, np.isin(people, [3, 11]))
    assert (served["worst"], served["false_alarm_rate"]) == (1, 1)
    assert served["by_chance"] == pytest.approx(0.5 + 0.5 / 19, abs=0.012)
