"""RECCE, and the network that it shares with CDN."""

from math import ceil

import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Detector, Output, binary_losses
from evenface.layers.losses import flooded, masked_mean, pooled_similarities, real_pair_gap
from evenface.layers.reconstruction import Decoder, GraphReasoning, GuidedAttention
from evenface.layers.stages import CHAINS, chain, run_links
from evenface.recipes.settings import Options, Share
from evenface.support.errors import UsageError


class Reconstructing(Detector):
    """A backbone with a decoder at stride 16, whose features and error steer the rest of it."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.backbone = build.backbone()
        links = chain(self.backbone) if isinstance(self.backbone, CHAINS) else []
        widths = {link.stride: link.width for link in links}
        if not widths.keys() >= {2, 4, 8, 16}:
            raise UsageError(
                f"{self.name} can't be built on {build.recipe.backbone}: it takes an Xception, ResNet or "
                "EfficientNet with maps at strides 2, 4, 8 and 16."
            )
        # Of Xception's nine blocks at stride 16, the decoder reads the second, the graph the fifth and the
        # attention the sixth. Other backbones are cut in the same proportions.
        strides = [link.stride for link in links]
        start, blocks = strides.index(16), strides.count(16)
        decoder, graph = start + ceil(blocks * 2 / 9), start + ceil(blocks * 5 / 9)
        attention = min(graph + 1, start + blocks)
        self.encoder, self.to_graph = links[:decoder], links[decoder:graph]
        self.to_attention, self.to_head = links[graph:attention], links[attention:]

        dropout = self.settings.dropout
        self.dropout = nn.Dropout(dropout)
        self.decoder = Decoder(links[decoder - 1].width, [widths[8], widths[4], widths[2]])
        self.reasoning = GraphReasoning(links[graph - 1].width, [widths[8], widths[4]], widths[8], dropout)
        self.attention = GuidedAttention(links[attention - 1].width, dropout)
        self.head = nn.Linear(links[-1].width, 1)

    def run(self, images: Tensor) -> Output:
        return self.run_on(images, images)

    def run_on(self, images: Tensor, encoded: Tensor) -> Output:
        """The network, with `encoded` standing in for the images as the encoder's input."""
        bottleneck = run_links(self.backbone, self.encoder, self.front_end(encoded))
        coarse, fine, rebuilt = self.decoder(self.dropout(bottleneck), images)
        rebuilt = rebuilt.float()
        error = rebuilt - (2 * images - 1)
        x = run_links(self.backbone, self.to_graph, bottleneck)
        x = run_links(self.backbone, self.to_attention, x + self.reasoning(x, (coarse, fine)))
        x = run_links(self.backbone, self.to_head, self.attention(error.abs(), x))
        features = x.mean((2, 3))
        logits = self.head(self.dropout(features)).squeeze(1)
        saved = {"bottleneck": bottleneck, "coarse": coarse, "fine": fine, "error": error}
        return Output(logits, features, x, reconstruction=(rebuilt + 1) / 2, saved=saved)


@DETECTORS.register("recce")
class Recce(Reconstructing):
    """A decoder learns to rebuild genuine faces only, and its features and error steer the classifier.

    Cao, Ma, Yao, Chen, Ding, Yang, "End-to-End Reconstruction-Classification Learning for Face Forgery
    Detection", CVPR 2022.
    """

    class Settings(Options):
        dropout: Share = 0.2
        flood: NonNegativeFloat = 0.04
        noise: NonNegativeFloat = 1e-6
        """The deviation of the noise that half of the training images get, on a scale of −1 to 1."""
        reconstruction_weight: NonNegativeFloat = 0.1
        metric_weight: NonNegativeFloat = 0.1

    def training_pass(self, batch: Batch) -> Output:
        images = batch.images
        noisy = torch.rand(len(batch), 1, 1, 1, device=images.device) < 0.5
        noise = torch.randn(images.shape, device=images.device) * (noisy * self.settings.noise / 2)
        output = self.run_on(images, (images + noise).clamp(0, 1))
        output.losses = binary_losses(output.logits, batch.targets)
        errors = output.saved["error"].abs().mean((1, 2, 3))
        maps = [output.saved[name] for name in ("bottleneck", "coarse", "fine")]
        output.terms = {
            "reconstruction": self.settings.reconstruction_weight * masked_mean(errors, batch.labels == 0),
            "metric": self.settings.metric_weight * metric_loss(maps, batch.labels),
        }
        return output

    def classification_loss(self, reduced: Tensor) -> Tensor:
        return flooded(reduced, self.settings.flood)


def metric_loss(maps: list[Tensor], labels: Tensor) -> Tensor:
    """Pulls the genuine faces' pooled features together and pushes the fakes' away, in each map."""
    return torch.stack([1 - real_pair_gap(pooled_similarities(x), labels) for x in maps]).sum()
