import cv2
import numpy as np
import pytest
from helpers.media import portrait

from evenface.faces.extract import extract_faces
from evenface.scanning.quality import flaw, prevailing_flaw


@pytest.fixture(scope="module")
def crop():
    return extract_faces(portrait(0.5)).tracks[0].sightings[0].crop


def test_ordinary_faces_are_judged_however_dark_the_skin(crop):
    from_40_pixels = cv2.resize(cv2.resize(crop, (83, 83), interpolation=cv2.INTER_AREA), (384, 384))
    assert [flaw(pixels, 40) for pixels in (crop, crop // 6, from_40_pixels)] == [None] * 3


def test_each_flaw_is_named(crop):
    assert "small" in flaw(crop, 39)
    assert "dark" in flaw(crop // 40, 200)
    assert "washed out" in flaw(np.full_like(crop, 255), 200)
    assert "blurred" in flaw(cv2.GaussianBlur(crop, (0, 0), 10), 200)


def test_a_track_is_judged_unless_most_frames_are_flawed():
    assert prevailing_flaw([None, None, "a", "b"]) is None
    assert prevailing_flaw([None, None, "a", "b", "b"]) == "b"
