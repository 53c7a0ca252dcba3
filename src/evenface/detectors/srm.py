"""Luo, Zhang, Yan and Liu, Generalizing Face Forgery Detection with High-frequency Features, CVPR 2021."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Detector, Output, binary_losses
from evenface.detectors.encoders import cut_at, encoder, layers_of, side_after
from evenface.layers.blocks import conv_norm_relu, stretch, two_class_head
from evenface.layers.high_pass import HighPass, NoiseResidual
from evenface.layers.stages import Link, run_links
from evenface.recipes.settings import Options


class NoiseAttention(nn.Module):
    """Stresses the colour stream's early map where the noise is strong."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            NoiseResidual(),
            conv_norm_relu(3, 32, 3, stride=2, padded=False, bias=False),
            conv_norm_relu(32, 64, 3, padded=False, bias=False),
        )
        self.gate = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, colour: Tensor, residual: Tensor) -> Tensor:
        x = self.stem(residual)
        gate = self.gate(torch.stack([x.mean(1), x.amax(1)], 1)).sigmoid()
        # The stretch changes nothing on Xception, whose stem is as unpadded as this one.
        return self.norm(colour * (1 + stretch(gate, colour))).relu()


class CrossAttention(nn.Module):
    """Each stream takes in the other's values, by how alike their positions are."""

    def __init__(self, width: int, positions: int) -> None:
        super().__init__()
        self.keys = nn.ModuleList(_faint_convolution(width, width // 8) for _ in range(2))
        self.shared_key = _faint_convolution(width // 8, width // 8)
        self.values = nn.ModuleList(_faint_convolution(width, width) for _ in range(2))
        self.mixers = nn.ModuleList(nn.Linear(positions, positions) for _ in range(2))
        for mixer in self.mixers:
            nn.init.xavier_normal_(mixer.get_parameter("weight"), gain=0.02)
        self.gains = nn.Parameter(torch.zeros(2))

    def forward(self, colour: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        colour_keys = self.shared_key(self.keys[0](colour)).flatten(2)
        noise_keys = self.shared_key(self.keys[1](noise)).flatten(2)
        energy = colour_keys.mT @ noise_keys
        return colour + self._message(0, noise, energy), noise + self._message(1, colour, energy.mT)

    def _message(self, stream: int, other: Tensor, energy: Tensor) -> Tensor:
        attention = self.mixers[stream](energy).softmax(2)
        return self.gains[stream] * (self.values[stream](other).flatten(2) @ attention.mT).reshape(other.shape)


def _faint_convolution(inputs: int, outputs: int) -> nn.Conv2d:
    convolution = nn.Conv2d(inputs, outputs, 1)
    nn.init.xavier_normal_(convolution.weight, gain=0.02)
    return convolution


@DETECTORS.register("srm")
class Srm(Detector):
    """Two backbones, one on colour and one on high-pass noise, that inform each other by attention."""

    class Settings(Options):
        margin: NonNegativeFloat = 0.45
        scale: PositiveFloat = 30.0

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        self.backbone, self.noise_backbone = encoder(build), encoder(build, extra=True)
        links, cuts = layers_of(self.backbone, build)
        # In Xception: after each of the stem's two layers, then after block3 and block7.
        stem_end, middle = cuts[2][-1], cuts[16]
        stem_cuts = [i for i in range(1, stem_end) if _convolves(self.backbone.get_submodule(links[i].name))][:1]
        exchanges = (middle[0], middle[len(middle) // 2])
        *self.stem, first, second, self.rest = cut_at(links, *stem_cuts, stem_end, *exchanges)
        self.middle = [first, second]

        self.residual = NoiseResidual()
        widths = [part[-1].width for part in self.stem]
        self.injections = nn.ModuleList(
            nn.Sequential(HighPass(width), conv_norm_relu(3 * width, width, bias=False)) for width in widths
        )
        self.noise_attention = NoiseAttention(widths[-1])
        positions = side_after(self.backbone, links[: middle[0]], build.recipe.image_size) ** 2
        self.exchanges = nn.ModuleList(CrossAttention(links[cut - 1].width, positions) for cut in exchanges)

        width = links[-1].width
        self.fuse = conv_norm_relu(2 * width, width, bias=False)
        self.channel_gate = nn.Sequential(
            nn.Linear(width, width // 16, bias=False), nn.ReLU(), nn.Linear(width // 16, width, bias=False)
        )
        self.head = two_class_head(width)

    def run(self, images: Tensor) -> Output:
        colour = self.front_end(images)
        noise = residual = self.residual(colour)
        for links, injection in zip(self.stem, self.injections, strict=True):
            colour = run_links(self.backbone, links, colour)
            noise = F.relu(run_links(self.noise_backbone, links, noise) + injection(colour))
        colour = self.noise_attention(colour, residual)
        for links, exchange in zip(self.middle, self.exchanges, strict=True):
            colour, noise = exchange(*self._both(links, colour, noise))
        fused = self.fuse(torch.cat(self._both(self.rest, colour, noise), 1))
        pooled = fused.mean((2, 3))
        features = pooled * (self.channel_gate(pooled) + self.channel_gate(fused.amax((2, 3)))).sigmoid()
        return Output(self.head(features)[:, 0], features, fused)

    def _both(self, links: list[Link], colour: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        return run_links(self.backbone, links, colour), run_links(self.noise_backbone, links, noise)

    def training_pass(self, batch: Batch) -> Output:
        output = self.run(batch.images)
        # The additive-margin softmax. The margin shrinks with a soft target, and a target of ½ has none.
        margins = self.settings.margin * (2 * batch.targets - 1)
        output.losses = binary_losses(self.settings.scale * (output.logits - margins), batch.targets)
        return output


def _convolves(layer: nn.Module) -> bool:
    return any(isinstance(module, nn.Conv2d) for module in layer.modules())
