import numpy as np
import pytest
from helpers.media import difference, head
from hypothesis import given
from hypothesis import strategies as st

from evenface.faces.align import TEMPLATE, as_wide_crop, warp_mask, wide_crop

STANDARD_AT_256 = np.array([[96.87, 120.43], [158.83, 120.09], [128.04, 155.67], [102.59, 191.94], [153.90, 191.66]])


def placed(scale, angle, shift):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return scale * (TEMPLATE - 192) @ turn + shift


@given(st.floats(0.05, 20), st.floats(-3.2, 3.2), st.floats(-3000, 3000))
def test_any_similar_points_map_back_onto_the_standard_template(scale, angle, shift):
    crop, points = wide_crop(head(32), placed(scale, angle, shift))
    assert (crop.shape, crop.dtype) == ((384, 384, 3), np.uint8)
    assert points * 256 / 384 == pytest.approx(STANDARD_AT_256, abs=0.01)


@given(st.floats(0.3, 4), st.floats(-3.2, 3.2))
def test_pixels_and_masks_move_with_the_points(scale, angle):
    points = placed(scale, angle, 450.3)
    rows, columns = np.ogrid[:900, :900]
    spot = (255 * np.exp(-((columns - points[0, 0]) ** 2 + (rows - points[0, 1]) ** 2) / (8 * scale) ** 2)).astype("u1")
    mask = warp_mask(np.dstack([0 * spot, spot, 0 * spot]), points)
    assert set(np.unique(mask)) == {0, 255}
    for weights in (wide_crop(np.dstack([spot] * 3), points)[0][..., 0], mask):
        centre = [np.average(axis, weights=weights) for axis in np.mgrid[:384, :384][::-1]]
        assert centre == pytest.approx(TEMPLATE[0], abs=0.5)


def test_a_large_face_is_averaged_not_sampled():
    stripes = np.zeros((1600, 1600, 3), np.uint8)
    stripes[:, ::2] = 255
    crop, _ = wide_crop(stripes, placed(3.7, 0, 800))
    assert np.abs(crop - 127.5).max() < 30  # sampling gives black and white


def test_edges_are_replicated():
    crop, _ = wide_crop(np.full((50, 50, 3), 200, np.uint8), placed(1, 0.3, 25))
    assert (crop == 200).all()


def test_a_crop_made_elsewhere_keeps_its_shape():
    assert difference(as_wide_crop(head(384)), head(384)) == 0
    assert difference(as_wide_crop(head(256)), head(384)) < 5
    assert difference(as_wide_crop(head(384)[:, 92:292])[:, 92:292], head(384)[:, 92:292]) == 0
