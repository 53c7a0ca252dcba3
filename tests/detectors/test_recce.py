from dataclasses import replace
from itertools import product

import pytest
import torch
from helpers.methods import first_pass, small_batch, tiny
from torch.testing import assert_close

from evenface.detectors.recce import metric_loss
from evenface.layers.reconstruction import GraphReasoning
from evenface.layers.stages import chain, run_links
from evenface.support.errors import UsageError


@pytest.mark.parametrize("recipe", ["recce", "cdn"])
def test_on_xception_it_has_the_published_shape(recipe):
    with torch.device("meta"):
        detector = tiny(recipe, backbone="legacy_xception").detector.eval()
        output = detector.run(torch.empty(1, 3, 299, 299))
    counts = {
        name: sum(p.numel() for p in part.parameters() if p.requires_grad) for name, part in detector.named_children()
    }
    expected = {"backbone": 20_806_952, "decoder": 496_856, "reasoning": 1_944_128, "attention": 531_524, "head": 2_049}
    assert {name: count for name, count in counts.items() if count} == expected
    assert sum(counts.values()) == 23_781_509
    cuts = [links[-1].name for links in (detector.encoder, detector.to_graph, detector.to_attention)]
    assert cuts == ["block4", "block7", "block8"]
    shapes = [output.saved[name].shape[1:] for name in ("bottleneck", "coarse", "fine", "error")]
    assert shapes == [(728, 19, 19), (256, 38, 38), (128, 76, 76), (3, 299, 299)]


@pytest.mark.parametrize("backbone", ["legacy_xception", "resnet18", "efficientnet_b0"])
def test_it_runs_the_whole_backbone_and_takes_one_image_of_any_size(backbone):
    detector, image = tiny("recce", backbone=backbone).detector.eval(), torch.rand(1, 3, 45, 45)
    whole = detector.encoder + detector.to_graph + detector.to_attention + detector.to_head
    assert whole == chain(detector.backbone)
    assert_close(run_links(detector.backbone, whole, image), detector.backbone.forward_features(image), rtol=0, atol=0)
    output = detector.run(image)
    assert (output.logits.shape, output.reconstruction.shape) == ((1,), image.shape)


def test_other_backbones_are_refused():
    with pytest.raises(UsageError, match="Xception, ResNet or EfficientNet"):
        tiny("recce", backbone="test_vit")


def test_the_batched_graph_step_equals_a_loop_over_positions():
    torch.manual_seed(0)
    graph = GraphReasoning(6, [5, 4], 7, 0.0)
    v, decoded = 5 * torch.randn(2, 6, 3, 2), [5 * torch.randn(2, 5, 6, 4), 5 * torch.randn(2, 4, 12, 8)]
    expected = torch.empty_like(v)
    for n, i, j in product(range(2), range(3), range(2)):
        a, messages = graph.embed(v[n, :, i, j]), []
        for scale, d, r in zip(graph.scales, decoded, (2, 4), strict=True):
            cells = [scale.embed(d[n, :, r * i + y, r * j + x]) for y, x in product(range(r), repeat=2)]
            shares = torch.cat([scale.score(torch.cat([a, b])).relu() for b in cells]).softmax(0)
            messages.append((1 - scale.gate(v[n, :, i, j]).sigmoid()) * (shares @ torch.stack(cells)))
        expected[n, :, i, j] = graph.project(torch.cat([*messages, a]).sigmoid())
    assert_close(graph(v, decoded), expected, atol=1e-6, rtol=0)


def test_the_metric_loss_at_its_two_ends():
    labels, same = torch.tensor([0, 0, 1, 1]), torch.rand(1, 5, 2, 2).expand(4, -1, -1, -1)
    opposite = same * (1 - 2 * labels).view(4, 1, 1, 1)
    assert metric_loss([same] * 3, labels).item() == pytest.approx(3, abs=1e-5)
    assert metric_loss([opposite] * 3, labels).item() == pytest.approx(0, abs=1e-5)


def test_the_reconstruction_loss_is_the_reals_mean_error_and_ignores_the_fakes():
    objective, batch = tiny("recce").eval(), small_batch()
    _, loss = first_pass(objective, batch)
    assert_close(loss.terms["reconstruction"], 0.1 * 2 * (loss.output.reconstruction - batch.images)[:4].abs().mean())
    other = replace(batch, images=torch.cat([batch.images[:4], 1 - batch.images[4:]]))
    assert_close(first_pass(objective, other)[1].terms["reconstruction"], loss.terms["reconstruction"])


def test_the_classification_loss_is_flooded_and_reaches_the_decoder():
    objective = tiny("recce")
    assert objective.detector.classification_loss(torch.tensor([0.01, 0.5])).tolist() == pytest.approx([0.07, 0.5])
    gradients = objective.differentiate(first_pass(objective, small_batch())[1].terms["classification"])
    assert gradients["detector.decoder.image.1.weight"].any()
