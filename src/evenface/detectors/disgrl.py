"""Shi, Chen, Chen and Zhang, Discrepancy-Guided Reconstruction Learning for Image Forgery Detection, IJCAI 2023."""

from itertools import accumulate
from math import ceil

import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Detector, Output
from evenface.detectors.encoders import cut_at, layers_of
from evenface.detectors.recce import metric_loss
from evenface.layers.blocks import conv_norm_relu, stretch
from evenface.layers.discrepancy import DiverseSkip, ErrorAttention, ExternalAttention, GatedMerge, SimilarityGraph
from evenface.layers.losses import flooded, masked_mean
from evenface.layers.stages import run_links
from evenface.recipes.settings import Options, Share

SKIP_WIDTHS = (32, 64, 128, 256)


@DETECTORS.register("disgrl")
class DisGrl(Detector):
    """An attention branch beside the backbone, and two reconstructions whose errors steer the classifier."""

    class Settings(Options):
        dropout: Share = 0.2
        flood: NonNegativeFloat = 0.04
        reconstruction_weight: NonNegativeFloat = 0.1
        metric_weight: NonNegativeFloat = 0.1

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.backbone = build.backbone()
        links, cuts = layers_of(self.backbone, build)
        # In Xception: after the stem, block1, block2, block3, block4 and block7.
        middle = cuts[16]
        deeper = (middle[ceil(len(middle) * ninths / 9) - 1] for ninths in (1, 2, 5))
        ends = (cuts[2][-1], cuts[4][-1], cuts[8][-1], *deeper)
        *self.tapped, self.to_bottleneck, self.to_attention, self.rest = cut_at(links, *ends)
        *taps, bottleneck, attended = (links[end - 1].width for end in ends)

        self.branch = nn.ModuleList(map(ExternalAttention, accumulate(taps)))
        self.rejoin = conv_norm_relu(sum(taps), bottleneck)
        self.skips = nn.ModuleList(map(DiverseSkip, taps, SKIP_WIDTHS))
        guide, fine, medium, coarse = SKIP_WIDTHS
        self.decoder = nn.ModuleList(
            GatedMerge(before + width, width)
            for before, width in ((bottleneck, coarse), (coarse, medium), (medium, fine))
        )
        self.to_graph, self.similarity = conv_norm_relu(fine, guide), SimilarityGraph(guide)
        # The authors end these in a ReLU, which can't reach the darker half of a picture in [−1, 1].
        self.painters = nn.ModuleList(conv_norm_relu(width, 3)[:-1] for width in (guide, fine))
        self.attention = ErrorAttention(attended)
        self.head = nn.Sequential(
            nn.Dropout(self.settings.dropout), nn.Linear(links[-1].width, 1024), nn.Hardswish(), nn.Linear(1024, 1)
        )

    def run(self, images: Tensor) -> Output:
        x = beside = self.front_end(images)
        skips = []
        for depth, links in enumerate(self.tapped):
            x = run_links(self.backbone, links, x)
            skips.append(self.skips[depth](x))
            beside = self.branch[depth](torch.cat([stretch(beside, x), x], 1) if depth else x)
        decoded = bottleneck = run_links(self.backbone, self.to_bottleneck, x)
        for merge in self.decoder:
            decoded = merge(decoded, skips.pop())
        sources = (self.similarity(self.to_graph(decoded), skips.pop()), decoded)
        rebuilt = [stretch(paint(source).float(), images) for paint, source in zip(self.painters, sources, strict=True)]
        errors = torch.stack([picture - (2 * images - 1) for picture in rebuilt]).abs()

        x = run_links(self.backbone, self.to_attention, bottleneck + self.rejoin(beside))
        x = run_links(self.backbone, self.rest, self.attention(errors[0], x) + self.attention(errors[1], x))
        features = x.mean((2, 3))
        saved = {"bottleneck": bottleneck, "errors": errors.mean((2, 3, 4)).sum(0)}
        picture = ((rebuilt[0] + 1) / 2).clamp(0, 1)
        return Output(self.head(features)[:, 0], features, x, reconstruction=picture, saved=saved)

    def training_pass(self, batch: Batch) -> Output:
        output = super().training_pass(batch)
        error = masked_mean(output.saved["errors"], batch.labels == 0)
        output.terms["reconstruction"] = self.settings.reconstruction_weight * error
        output.terms["metric"] = self.settings.metric_weight * metric_loss([output.saved["bottleneck"]], batch.labels)
        return output

    def classification_loss(self, reduced: Tensor) -> Tensor:
        return flooded(reduced, self.settings.flood)
