"""Zhao, Zhou, Chen, Wei, Zhang and Yu, Multi-attentional Deepfake Detection, CVPR 2021, as its authors released it."""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torchvision.transforms.functional import gaussian_blur

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Detector, Output, binary_losses
from evenface.detectors.encoders import cut_at, layers_of, side_after
from evenface.layers.adain import channel_statistics
from evenface.layers.blocks import conv_norm_relu, stretch, two_class_head
from evenface.layers.stages import run_links
from evenface.recipes.settings import Options, Share
from evenface.support.errors import UsageError

HIDDEN = 256
CENTRE_RATE, CENTRE_RATE_DROP = 0.05, 0.9
REAL_RADIUS, FAKE_RADIUS, CENTRE_GAP = 0.2, 0.8, 0.8


class AttentionMaps(nn.Module):
    """Non-negative maps that are 0 on the outer twelfth of each side."""

    inside: Tensor

    def __init__(self, width: int, count: int, side: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            conv_norm_relu(width, width, 3), nn.Conv2d(width, count, 1, bias=False), nn.BatchNorm2d(count), nn.ELU()
        )
        inside = F.pad(torch.ones(1, 1, 20, 20), (2, 2, 2, 2))
        self.register_buffer("inside", F.interpolate(inside, side), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return (self.layers(x).float() + 1) * self.inside


class Textures(nn.Module):
    """A shallow map's fine detail, through one dense block for each attention map."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        total = count * width

        def step(inputs: int, size: int) -> nn.Sequential:
            convolution = nn.Conv2d(inputs, total, size, padding=size // 2, groups=count)
            return nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(inplace=True), convolution)

        self.count = count
        self.extract = nn.Conv2d(width, width, 3, padding=1)
        self.first = nn.Conv2d(total, total, 5, padding=2, groups=count)
        self.steps = nn.ModuleList(step(n * total, 3) for n in (1, 2, 3))
        self.last = nn.Sequential(step(4 * total, 1), nn.BatchNorm2d(total), nn.ReLU(inplace=True))

    def forward(self, shallow: Tensor, attention: Tensor) -> tuple[Tensor, Tensor]:
        """N×M×C×H×W textures, and the smooth part that was taken from them, at the attention's size."""
        x = self.extract(shallow)
        smooth = F.adaptive_avg_pool2d(x, (attention.shape[2], attention.shape[3]))
        detail = x - F.interpolate(smooth, x.shape[2:]).to(x.dtype)
        gates = stretch(attention.detach(), x).tanh().to(x.dtype)
        x = self.first((detail[:, None] * gates[:, :, None]).flatten(1, 2))
        for step in self.steps:
            x = torch.cat([self._by_map(x), self._by_map(step(x))], 2).flatten(1, 2)
        return self._by_map(self.last(x)), smooth

    def _by_map(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (self.count, -1))


def pool_by(attention: Tensor, maps: Tensor) -> Tensor:
    """N×M×C unit vectors: the sums of `maps` (N×M×C×h×w, or N×1×C×h×w) under each attention map."""
    return F.normalize((maps * stretch(attention, maps)[:, :, None]).sum((3, 4)), dim=2)


def regional_independence(regions: Tensor, labels: Tensor, centres: Tensor, rate: Tensor) -> tuple[Tensor, Tensor]:
    """The loss that holds reals near the centres, fakes far from them and the centres apart; and the moved centres."""
    real = labels == 0
    centres = centres + rate * (real[:, None, None] * (regions - centres)).mean(0)
    distances = _length(regions - centres, dim=(1, 2))
    within = torch.where(real, distances - REAL_RADIUS, FAKE_RADIUS - distances).relu().mean()
    first, second = torch.triu_indices(len(centres), len(centres), 1, device=centres.device)
    between = (CENTRE_GAP - _length(centres[first] - centres[second], dim=1)).relu().sum()
    return within + between / (len(centres) * rate), centres


def blend_weights(attention: Tensor, threshold: Tensor, sharpness: Tensor) -> Tensor:
    """How much of the degraded image each pixel takes: a soft step at `threshold` that is 0 where attention is."""
    floor = (-sharpness * threshold).sigmoid()
    return ((sharpness * (attention - threshold)).sigmoid() - floor) / (1 - floor)


@DETECTORS.register("multiatt")
class MultiAtt(Detector):
    """Several attention maps pool shallow textures from different regions of the face."""

    class Settings(Options):
        maps: PositiveInt = 4
        map_dropout: Share = 0.25
        dropout: Share = 0.5
        independence: NonNegativeFloat = 0.5
        match: NonNegativeFloat = 0.1
        centre_rate_drops: Annotated[int, Field(ge=0, le=100)] = 30
        """How often in the run the centres' rate falls by a tenth: once in each published epoch."""

    training_only = ("centres",)
    centres: Tensor

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        if build.recipe.image_size < 32:
            raise UsageError("multiatt needs an image_size of at least 32, or its attention maps are all border.")
        self.backbone = build.backbone()
        links, cuts = layers_of(self.backbone, build)
        # In EfficientNet: after blocks[1] and blocks[4].
        self.parts = cut_at(links, cuts[4][-1], cuts[16][-1])
        shallow, deep, final = (part[-1].width for part in self.parts)
        count, self.steps = self.settings.maps, build.facts.steps
        side = side_after(self.backbone, links[: cuts[16][0]], build.recipe.image_size)

        self.attention = AttentionMaps(deep, count, side)
        self.textures = Textures(shallow, count)
        self.map_dropout = nn.Dropout(self.settings.map_dropout)
        self.local = nn.Sequential(nn.Flatten(), *_dense(count * shallow), *_dense(HIDDEN))
        self.whole = nn.Sequential(nn.Dropout(self.settings.dropout), *_dense(final))
        self.head = nn.Sequential(*_dense(2 * HIDDEN), *two_class_head(HIDDEN))
        self.register_buffer("centres", torch.zeros(count, shallow))

    def run(self, images: Tensor) -> Output:
        shallow = run_links(self.backbone, self.parts[0], self.front_end(images))
        deep = run_links(self.backbone, self.parts[1], shallow)
        final = run_links(self.backbone, self.parts[2], deep)
        attention = self.attention(deep)
        textures, smooth = self.textures(shallow, attention)

        kept = self.map_dropout(torch.ones_like(attention[:, :, 0, :1]))
        weights = stretch((attention * kept[..., None]).sum(1, keepdim=True), final) + 1e-8
        pooled = (final * weights).sum((2, 3)) / weights.sum((2, 3))
        features = torch.cat([self.local(pool_by(attention, textures) * kept), self.whole(pooled)], 1)
        return Output(self.head(features)[:, 0], features, final, saved={"attention": attention, "smooth": smooth})

    def prepare_batch(self, batch: Batch) -> Batch:
        images = batch.images
        blurred = gaussian_blur(F.interpolate(images, scale_factor=0.5, mode="bilinear"), [11, 11], [7.0, 7.0])
        degraded = stretch(blurred + 0.1 * self.input_std * torch.randn_like(blurred), images)
        chances = torch.rand(len(batch), 3, device=images.device)
        return batch.with_draws(multiatt_degraded=degraded, multiatt_chances=chances)

    def training_pass(self, batch: Batch) -> Output:
        output = self.run(batch.images)
        output.losses = binary_losses(output.logits, batch.targets)
        regions = _regions(output)
        rate = CENTRE_RATE * CENTRE_RATE_DROP ** (self.settings.centre_rate_drops * batch.shared["step"] // self.steps)
        independence, output.saved["centres"] = regional_independence(regions, batch.labels, self.centres, rate)

        images, picked = _degrade_one_region(batch, output.saved["attention"].detach())
        second = self.run(images)
        output.terms = {
            "independence": self.settings.independence * independence,
            "augmented": binary_losses(second.logits, batch.targets).mean(),
            "match": self.settings.match * (_length(_regions(second) - regions, dim=2) * ~picked).mean(),
        }
        return output

    def after_step(self, batch: Batch, output: Output) -> None:
        self.centres.copy_(output.saved["centres"])


def _dense(inputs: int) -> tuple[nn.Module, ...]:
    return nn.Linear(inputs, HIDDEN), nn.Hardswish()


def _regions(output: Output) -> Tensor:
    """What each attention map sees of the standardised smooth map."""
    mean, deviation = channel_statistics(output.saved["smooth"])
    return pool_by(output.saved["attention"], ((output.saved["smooth"] - mean) / deviation)[:, None])


def _degrade_one_region(batch: Batch, attention: Tensor) -> tuple[Tensor, Tensor]:
    """The images blurred under one attention map each, and N×M flags of the maps picked."""
    pick, threshold, sharpness = batch.draws["multiatt_chances"][..., None].unbind(1)
    bounds = (1 + attention.sum((2, 3))).sqrt().cumsum(1)
    index = (pick * bounds[:, -1:] >= bounds[:, :-1]).sum(1, keepdim=True)
    picked = index == torch.arange(attention.shape[1], device=attention.device)
    region = stretch((attention * picked[..., None, None]).sum(1, keepdim=True), batch.images).flatten(1)
    weights = blend_weights(
        region / region.amax(1, keepdim=True).clamp(min=1e-8), 0.4 + 0.2 * threshold, 3 + 2 * sharpness
    )
    return batch.images.lerp(
        batch.draws["multiatt_degraded"], weights.unflatten(1, (1, *batch.images.shape[2:]))
    ), picked


def _length(vectors: Tensor, dim: int | tuple[int, ...]) -> Tensor:
    # torch's own norm has no finite second derivative at 0, which MLDG and LTW meet while the centres are 0.
    return (vectors.square().sum(dim) + 1e-12).sqrt()
