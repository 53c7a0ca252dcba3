import pytest
import timm
import torch
from torch import nn

from evenface.detectors.base import Output
from evenface.layers.backbones import as_feature_map
from evenface.scanning.explaining import explain


def image_with_a_red_patch():
    image = torch.zeros(3, 64, 64)
    image[0, :16, 32:48] = 1
    image[2, 48:, :16] = 1  # blue, which the detectors below ignore
    return image


def assert_heat_is_on_the_red_patch(heat):
    assert heat.shape == (64, 64) and heat.max() == 1 and heat.min() >= 0
    assert heat[:16, 32:48].sum() > 0.5 * heat.sum()
    assert heat[48:, :16].max() < 1e-3


class Redness(nn.Module):
    def __init__(self, channels_last):
        super().__init__()
        self.channels_last = channels_last

    def run(self, images):
        maps = nn.functional.avg_pool2d(images, 8)
        if self.channels_last:  # as a Swin transformer's: the map is a view that the logit doesn't pass through
            stored = maps.permute(0, 2, 3, 1).contiguous() * 1
            return Output(stored[..., 0].mean((1, 2)), None, stored.permute(0, 3, 1, 2))
        return Output(maps[:, 0].mean((1, 2)), None, maps, reconstruction=images / 2)


@pytest.mark.parametrize("channels_last", [False, True])
def test_heat_falls_on_what_raises_the_logit(channels_last):
    with torch.inference_mode():
        assert_heat_is_on_the_red_patch(explain(Redness(channels_last), image_with_a_red_patch()).heat)


def test_the_residual_is_the_distance_from_the_reconstruction():
    why = explain(Redness(False), image_with_a_red_patch())
    assert why.reconstruction[0, 32].tolist() == [0.5, 0, 0]
    assert (why.residual[0, 32], why.residual[32, 32]) == pytest.approx((0.5 / 3, 0))


class ClassTokenRedness(nn.Module):
    """A frozen ViT wired by hand: the class token averages the patches, and their first channel is redness."""

    def __init__(self):
        super().__init__()
        vit = timm.models.VisionTransformer(64, 8, num_classes=0, embed_dim=4, depth=2, num_heads=1, final_norm=False)
        self.backbone = vit.requires_grad_(False).eval()
        for name, parameter in vit.named_parameters():
            parameter.fill_("norm" in name and name.endswith("weight"))
        vit.patch_embed.proj.weight[0, 0] = 1
        vit.blocks[0].mlp.fc2.bias[2:] = torch.tensor([50, -50])  # or LayerNorm would cancel the amount of red
        vit.blocks[-1].attn.qkv.weight[8:] = vit.blocks[-1].attn.proj.weight[:] = torch.eye(4)

    def run(self, images):
        tokens = self.backbone.forward_features(images)
        return Output(tokens[:, 0, 0], None, as_feature_map(self.backbone, tokens))


def test_a_transformer_that_reads_its_class_token_has_a_heatmap():
    assert_heat_is_on_the_red_patch(explain(ClassTokenRedness(), image_with_a_red_patch()).heat)
