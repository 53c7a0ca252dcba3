"""UCF and PG-FDD."""

import pytest
import torch
import torch.nn.functional as F
from helpers.batches import make_batch
from helpers.networks import settled, tiny_detector
from hypothesis import given
from hypothesis import strategies as st

from evenface.addons.assembly import batch_needs
from evenface.detectors.pg_fdd import group_margins
from evenface.detectors.ucf import Decoder, partners, shuffled_within, triplets
from evenface.layers.adain import adain
from evenface.recipes.loading import load_recipe


def test_adain_takes_the_statistics_of_its_style_so_the_fused_map_pools_to_the_common_one():
    torch.manual_seed(0)
    demographic, common = torch.randn(2, 5, 8, 8), 3 * torch.randn(2, 5, 8, 8) + 1
    fused = adain(demographic, common)
    torch.testing.assert_close(fused.mean((2, 3)), common.mean((2, 3)))
    torch.testing.assert_close(fused.std((2, 3)), common.std((2, 3)), atol=1e-3, rtol=0)


@pytest.mark.parametrize("side", [64, 75])
def test_reconstructions_have_the_inputs_shape(side):
    images, maps = torch.zeros(2, 3, side, side), torch.randn(2, 16, 2, 2)
    assert Decoder(16)(maps, maps, torch.tensor([1, 0]), images).shape == images.shape


@pytest.mark.parametrize("name", ["ucf", "pg-fdd"])
@torch.no_grad()
def test_the_score_ignores_every_training_part(name):
    images = make_batch(4).images
    detector = settled(tiny_detector(name), images)
    before = detector(images)
    assert {"content", "decoder"} <= set(detector.training_only)
    for part in detector.training_only:
        for parameter in getattr(detector, part).parameters():
            parameter.normal_()
    assert detector(images).equal(before)


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(0, 1, exclude_max=True, width=32)), min_size=1))
def test_a_shuffle_keeps_each_row_in_its_group(rows):
    groups, keys = map(torch.tensor, zip(*rows, strict=True))
    order = shuffled_within(groups, keys)
    assert sorted(order.tolist()) == list(range(len(rows)))
    assert groups[order].equal(groups)


def test_partners_hold_the_same_place_among_the_other_label():
    assert partners(torch.tensor([0, 0, 0, 1, 1, 1])).tolist() == [3, 4, 5, 0, 1, 2]
    assert partners(torch.tensor([0, 1, 0, 1])).tolist() == [1, 0, 3, 2]  # two views, stacked


def test_triplets_sum_the_two_halves():
    features = torch.tensor([[0.0], [1.0], [2.0], [6.0]])
    # Reals: [1 − 6 + 3]₊ and [1 − 1 + 3]₊. Fakes: [4 − 1 + 3]₊ and [4 − 6 + 3]₊.
    loss = triplets(features, torch.tensor([1, 0, 3, 2]), torch.tensor([2, 3, 0, 1]))
    assert loss == pytest.approx((0 + 3) / 2 + (6 + 1) / 2, abs=1e-4)


@torch.no_grad()
def test_reconstruction_is_four_errors_each_against_the_image_that_gave_the_content():
    detector = tiny_detector("ucf", **{"network.shuffle": 0}).eval()
    batch = detector.prepare_batch(make_batch(4))
    output = detector.training_pass(batch)
    styles = torch.cat([detector.specific(output.feature_map), detector.common(output.feature_map)], 1).chunk(2)
    images = (2 * batch.images - 1).chunk(2)
    errors = [
        F.l1_loss(detector.decoder(detector.content(image), style, torch.arange(2), image), image)
        for image in images
        for style in styles
    ]
    torch.testing.assert_close(output.terms["reconstruction"], 0.3 * sum(errors))


def test_the_rarest_group_has_the_widest_margin():
    assert group_margins((160, 10, 810)).tolist() == pytest.approx([0.25, 0.5, 0.5 / 3])


@torch.no_grad()
def test_pg_fdd_trains_its_scoring_head_on_the_worst_group():
    detector = tiny_detector("pg-fdd", **{"network.within_groups": 1}).eval()
    batch = detector.prepare_batch(make_batch(labels=[0, 0, 0, 1, 1, 1]))
    output = detector.training_pass(batch)
    losses = F.binary_cross_entropy_with_logits(detector(batch.images), batch.targets, reduction="none")
    torch.testing.assert_close(output.terms["group-fairness"], max(losses[::2].mean(), losses[1::2].mean()))


@pytest.mark.parametrize(
    ("typed", "columns"), [("age", ("age",)), ("age, Skin", ("age", "skin")), ("[Age, skin, age]", ("age", "skin"))]
)
def test_group_columns_as_people_type_them(typed, columns):
    assert batch_needs(load_recipe("pg-fdd", [f"network.groups={typed}"]))["pg-fdd"].groups == columns
