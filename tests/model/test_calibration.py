import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenface.model.calibration import Calibration
from evenface.model.sketch import CAPACITY, Sketch
from evenface.support.errors import UsageError


def test_p_values_count_ties_against_the_face():
    assert Calibration([3, 1, 2, 2]).p_values([0, 2, 2.5, 3, 4]).tolist() == [1, 4 / 5, 2 / 5, 2 / 5, 1 / 5]


def test_a_rate_too_fine_names_the_faces_that_it_takes():
    assert Calibration(np.arange(99)).threshold(0.01) == 98
    with pytest.raises(UsageError, match="at least 99 genuine"):
        Calibration(np.arange(98)).threshold(0.01)


@given(st.lists(st.integers(-20, 20), min_size=19, max_size=300), st.sampled_from([0.05, 0.07, 0.1, 0.29, 0.99]))
def test_the_threshold_agrees_with_the_p_value(logits, rate):
    calibration, probes = Calibration(logits), np.arange(-21, 21.5, 0.5)
    by_hand = [(1 + sum(logit >= probe for logit in logits)) / (len(logits) + 1) <= rate for probe in probes]
    assert (probes > calibration.threshold(rate)).tolist() == by_hand


def test_a_sketch_is_bounded_and_never_claims_an_unseen_file():
    hashes = [hashlib.sha256(str(n).encode()).hexdigest() for n in range(2 * CAPACITY + 50)]
    small, large = Sketch.of(hashes[:50]), Sketch.of(hashes[50:])
    assert small.complete and small.contains(hashes[:60]).tolist() == [True] * 50 + [False] * 10
    assert not large.complete and large.contains(hashes).sum() == CAPACITY and not large.contains(hashes[:50]).any()
