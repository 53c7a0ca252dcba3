from itertools import combinations, permutations

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from scipy.ndimage import gaussian_filter
from torch import nn
from torch.testing import assert_close

from evenface.layers.dncnn import DnCnn
from evenface.layers.signature import (
    STEPS,
    averaged_signatures,
    pair_distances,
    pairwise_hinge,
    signature_maps,
    signatures,
)
from evenface.support.errors import EvenfaceError


def pictures(count=3, height=32, width=32):
    return torch.randint(256, (count, 3, height, width), generator=torch.Generator().manual_seed(0)) / 127.5 - 1


def patches(image, side):
    return [p.flatten().tolist() for row in image.split(side, 1) for p in row.split(side, 2)]


def residual(images):
    return images.numpy() - gaussian_filter(images.numpy(), 1, mode="constant", radius=1, axes=(2, 3))


@given(st.integers(8, 30), st.integers(8, 30), st.integers(2, 8))
def test_a_shuffle_keeps_every_patch_whole(height, width, patch):
    images = pictures(2, height, width)
    padded = F.pad(images, (0, -width % patch, 0, -height % patch), mode="reflect")
    for before, after in zip(padded, signature_maps(images, ["shuffle"], patch=patch), strict=True):
        assert sorted(patches(after, patch)) == sorted(patches(before, patch))


def test_each_image_gets_its_own_order():
    torch.manual_seed(0)
    first, second = signature_maps(pictures(1).repeat(2, 1, 1, 1), ["shuffle"], patch=8)
    assert not torch.equal(first, second)


def test_the_signature_is_the_scaled_log_spectrum_of_the_shuffled_residual():
    images = pictures()
    shuffled = signatures(images, ["shuffle"], patch=8, seeded=True).view_as(images)
    expected = 2.2 * 20 * np.log1p(np.abs(np.fft.rfft2(residual(shuffled))))
    with torch.autocast("cpu", torch.bfloat16):
        found = signatures(images, patch=8, seeded=True)
    np.testing.assert_allclose(found, expected.reshape(3, -1), atol=1e-3)


@pytest.mark.parametrize("steps", [order for count in range(4) for order in permutations(STEPS, count)], ids=str)
def test_a_seeded_signature_depends_on_its_own_pixels_alone(steps):
    images = pictures(3, 20, 20)
    together = signatures(images.contiguous(memory_format=torch.channels_last), steps, patch=8, seeded=True)
    assert_close(signatures(images[2:], steps, patch=8, seeded=True)[0], together[2], atol=1e-3, rtol=0)


def test_the_averaged_signature_is_the_log_of_the_patches_mean_power():
    images = pictures(2, 64, 64)
    left = residual(images)
    power = [np.abs(np.fft.rfft2(left[..., y : y + 32, x : x + 32])) ** 2 for y in (0, 32) for x in (0, 32)]
    np.testing.assert_allclose(averaged_signatures(images), np.log(np.mean(power, 0)).reshape(2, -1), atol=1e-3)


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=6), st.floats(0, 0.2))
def test_the_loss_equals_a_double_loop(logits, tau):
    rows = signatures(pictures(len(logits), 8, 8), ())
    pairs = combinations(range(len(logits)), 2)
    hinges = [max(0, abs(logits[i] - logits[j]) - tau * (rows[i] - rows[j]).norm().item()) for i, j in pairs]
    loss = pairwise_hinge(torch.tensor(logits), pair_distances(rows), tau)
    assert loss.item() == pytest.approx(np.mean(hinges) if hinges else 0, abs=1e-4)


@pytest.mark.parametrize(("channels", "name"), [(1, "grey.pth"), (3, "colour.safetensors")])
def test_dncnn_subtracts_the_noise_that_its_file_predicts(tmp_path, channels, name):
    middle = [layer for _ in range(3) for layer in (nn.Conv2d(4, 4, 3, 1, 1, bias=False), nn.BatchNorm2d(4), nn.ReLU())]
    noise = nn.Sequential(nn.Conv2d(channels, 4, 3, 1, 1), nn.ReLU(), *middle, nn.Conv2d(4, channels, 3, 1, 1))
    noise(torch.rand(4, channels, 8, 8))
    (torch.save if channels == 1 else save_file)(noise.eval().state_dict(prefix="module.dncnn."), tmp_path / name)
    images = pictures()
    expected = torch.cat([2 * noise((planes + 1) / 2) for planes in images.split(channels, 1)], 1)
    assert_close(signature_maps(images, ["residual"], denoiser=DnCnn(tmp_path / name)), expected.detach())


@pytest.mark.parametrize(
    "content", [None, b"", b"not weights", {}, {"fc.weight": torch.ones(2, 2)}, [1], {"0.weight": 1}]
)
def test_a_file_that_is_no_dncnn_is_named(tmp_path, content):
    path = tmp_path / "other.pth"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        torch.save(content, path)
    with pytest.raises(EvenfaceError, match=r"other\.pth"):
        DnCnn(path)
