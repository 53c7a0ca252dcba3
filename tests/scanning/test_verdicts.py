import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenface.faces.extract import FileFaces, Sighting, Track
from evenface.model.calibration import Calibration
from evenface.scanning import wording
from evenface.scanning.measuring import Found, Measured, TrackLogits
from evenface.scanning.verdicts import judge

# A logit of x has the p-value (1000 - ceil(x)) / 1000.
CALIBRATION = Calibration(np.arange(999))


def result_for(*tracks, rate=0.01, flaws=None, kinds=None, video=False, calibration=CALIBRATION):
    logits = [TrackLogits(np.atleast_1d(np.float32(track)), kinds) for track in tracks]
    seen = [
        Track([Sighting(i, i / 25, (0, 0, 99, 99), None, 1.0, None, None) for i in range(len(track.frames))])
        for track in logits
    ]
    file = FileFaces("ok", is_video=video, frames_sampled=2, frames_total=300, tracks=seen)
    return judge(Measured(Found("a", file, flaws or [None] * len(tracks)), logits), calibration, rate, "model")


@pytest.mark.parametrize(
    ("logits", "p_value", "verdict"),
    [
        ([5000], 0.001, "suspect"),
        ([990], 0.01, "suspect"),  # a tie counts against the face
        ([989], 0.011, "no_sign"),
        ([-5000], 1.0, "no_sign"),
        ([995, 0], 0.01, "suspect"),
        ([995, 0, 0], 0.015, "no_sign"),
        ([100, 0], 1.0, "no_sign"),
        ([5000, *[0] * 9], 0.01, "suspect"),
        ([5000, *[0] * 10], 0.011, "inconclusive"),
    ],
)
def test_a_files_p_value_allows_for_its_faces(logits, p_value, verdict):
    result = result_for(*logits)
    assert (result.p_value, result.verdict) == (p_value, verdict)
    assert (result.reason is not None) == (verdict == "inconclusive")


def test_a_p_value_of_exactly_the_rate_is_suspect_despite_rounding():
    assert 3 * 0.003 > 0.009
    assert result_for(997, 0, 0, rate=0.009).verdict == "suspect"


@pytest.mark.parametrize("faces", [1, 4])
def test_groups_raise_no_more_false_alarms_than_portraits(faces):
    draws = np.random.default_rng(0).uniform(-1, 999, (1500, faces))
    assert 0.03 < np.mean([result_for(*row, rate=0.05).verdict == "suspect" for row in draws]) < 0.065


def test_an_unjudged_face_keeps_its_score_but_decides_nothing():
    result = result_for(5000, 0, flaws=["too blurred to judge", None])
    assert (result.verdict, result.score, result.p_value) == ("no_sign", 1.0, 1.0)
    assert (result.faces[0].verdict, result.faces[0].score) == ("inconclusive", 1.0)
    assert "1 of 2 faces" in wording.unchecked(result)
    alone = result_for(5000, flaws=["too blurred to judge"])
    assert (alone.verdict, alone.p_value, alone.score) == ("inconclusive", None, 1.0)
    assert wording.meaning(alone, 999) == "The face is too blurred to judge."


def test_a_track_is_scored_by_its_mean_logit():
    result = result_for([0.0, np.log(9)], video=True)
    assert result.score == pytest.approx(0.75)
    assert [moment.score for moment in result.faces[0].timeline] == pytest.approx([0.5, 0.9])
    assert "the voice, the background, 298 of 300 frames" in wording.unchecked(result)


def test_only_a_suspect_face_has_a_kind():
    result = result_for(5000, 0, kinds=np.array([[0.0, 1.0]]))
    assert [face.kind for face in result.faces] == ["generated", None]
    assert wording.headline(result) == "suspect, looks like a generated face"


def test_nobody_in_a_group_is_named_suspect_by_chance():
    result = result_for(5000, 995, 0)
    assert [wording.face_outcome(face, result) for face in result.faces] == ["suspect", "by_chance", "no_sign"]


@pytest.mark.parametrize(("logit", "words"), [(996, "1 time in 250"), (570, "43 times in 100"), (0, "most of the")])
def test_the_quotable_sentence(logit, words):
    assert words in wording.meaning(result_for(logit), 999)


def test_the_catch_rate_is_the_measured_one():
    figures = {"false_alarm_rate": 0.01, "caught": {"swaps": [30, 40]}, "data": "a sample"}
    assert "1 % this model caught: swaps 75 % (30 of 40). Measured on a sample." in wording.catch_rate(figures)
    assert "not been measured" in wording.catch_rate({})


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=12), st.randoms())
def test_the_order_of_faces_changes_nothing(logits, random):
    first, second = result_for(*logits), result_for(*random.sample(logits, len(logits)))
    assert (first.verdict, first.score, first.p_value) == (second.verdict, second.score, second.p_value)
    assert 0 <= first.score <= 1 and 0 < first.p_value <= 1
