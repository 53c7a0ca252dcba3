import numpy as np
import pytest
import torch
from helpers.media import head

from evenface.auditing.attack import attack
from evenface.auditing.perturbations import ALTERATIONS, HARMLESS_EDITS


@pytest.mark.parametrize("alter", ALTERATIONS, ids=lambda alter: alter.__name__)
def test_five_levels_each_change_more(alter):
    crop = head(384)
    altered = [alter(crop, level) for level in ALTERATIONS[alter]]
    assert [(picture.shape, picture.dtype) for picture in altered] == [(crop.shape, np.uint8)] * 5
    assert np.all(np.diff([0, *(np.abs(picture - crop.astype(int)).mean() for picture in altered)]) > 0)
    assert np.array_equal(alter(crop.copy(), ALTERATIONS[alter][0]), altered[0])


def test_the_harmless_edits():
    crop = head(384)
    mirrored, saved, shifted, brighter = (edit(crop).astype(int) for edit in HARMLESS_EDITS)
    assert np.array_equal(mirrored, np.fliplr(crop))
    assert 0 < np.abs(saved - crop).mean() < 3
    assert np.array_equal(shifted[:, 8:], crop[:, :-8])
    assert (set(brighter[crop == 100]), set(brighter[crop > 240])) == ({110}, {255})


def test_the_attack_on_a_linear_network_reaches_the_corner_of_its_box():
    images = torch.tensor([0.5, 0.5, 1.0]).view(1, 3, 1, 1).repeat(2, 1, 1, 1)
    attacked = attack(lambda x: x.flatten(1) @ torch.tensor([2.0, -1, 1]), images, torch.tensor([False, True]))
    assert (255 * (attacked - images)).flatten().tolist() == pytest.approx([8, -8, 0, -8, 8, -8], abs=1e-3)
