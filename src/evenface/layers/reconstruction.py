"""RECCE's decoder, and the two ways in which it steers the classifier."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evenface.layers.blocks import conv_norm_relu, stretch
from evenface.layers.separable import separable


class Decoder(nn.Module):
    """From a map at stride 16 back to the image, through `widths` at strides 8, 4 and 2."""

    def __init__(self, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        coarse, fine, last = widths
        self.coarse = nn.Sequential(_enlarge(inputs, coarse), _Residual(coarse))
        self.fine = nn.Sequential(_enlarge(coarse, fine), _Residual(fine))
        self.image = nn.Sequential(_enlarge(fine, last), nn.Conv2d(last, 3, 1, bias=False), nn.Tanh())

    def forward(self, bottleneck: Tensor, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The maps of twice and four times the bottleneck's side, and the rebuilt images in [−1, 1]."""
        coarse = self.coarse(bottleneck)
        fine = self.fine(coarse)
        return coarse, fine, stretch(self.image(fine), images)


class GraphReasoning(nn.Module):
    """Each position of an encoder map attends to the cells of each decoder map that lie over it."""

    def __init__(self, width: int, decoder_widths: Sequence[int], hidden: int, dropout: float) -> None:
        super().__init__()
        self.embed = _perceptron(width, hidden, hidden)
        self.scales = nn.ModuleList(_Message(width, cells, hidden) for cells in decoder_widths)
        self.project = _perceptron((len(decoder_widths) + 1) * hidden, width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, decoded: Sequence[Tensor]) -> Tensor:
        x = x.movedim(1, -1)
        nodes = self.embed(x)
        messages = [scale(x, nodes, decoded[i].movedim(1, -1)) for i, scale in enumerate(self.scales)]
        return self.dropout(self.project(torch.cat([*messages, nodes], -1).sigmoid())).movedim(-1, 1)


class GuidedAttention(nn.Module):
    """Weights a map by where the reconstruction misses the image."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Conv2d(3, 3, 3, padding=1, bias=False), nn.ReLU(), nn.Conv2d(3, 1, 1, bias=False), nn.Sigmoid()
        )
        self.value = conv_norm_relu(width, width, bias=False)
        self.dropout = nn.Dropout(dropout)

    def forward(self, error: Tensor, x: Tensor) -> Tensor:
        return self.value(x) * self.gate(stretch(error, x)) + self.dropout(x)


class _Message(nn.Module):
    """What one decoder map tells each position. Channels come last."""

    def __init__(self, width: int, cell_width: int, hidden: int) -> None:
        super().__init__()
        self.embed = _perceptron(cell_width, hidden, hidden)
        self.score = nn.Linear(2 * hidden, 1, bias=False)
        self.gate = nn.Linear(width, hidden, bias=False)

    def forward(self, x: Tensor, nodes: Tensor, cells: Tensor) -> Tensor:
        height, width = x.shape[1:3]
        # N×h×w×neighbours×C. The cells are grouped before they are embedded, while they are narrowest.
        cells = cells.unflatten(2, (width, -1)).unflatten(1, (height, -1)).transpose(2, 3).flatten(3, 4)
        cells = self.embed(cells)
        of_node, of_cell = self.score.weight.chunk(2, 1)
        scores = (F.linear(nodes, of_node).unsqueeze(3) + F.linear(cells, of_cell)).relu()
        return (1 - self.gate(x).sigmoid()) * (scores.softmax(3).to(cells.dtype) * cells).sum(3)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        repeats = (nn.Sequential(nn.ReLU(), separable(width, width), nn.BatchNorm2d(width)) for _ in range(3))
        self.layers = nn.Sequential(*repeats)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


def _enlarge(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Upsample(scale_factor=2), separable(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden, bias=False), nn.ReLU(), nn.Linear(hidden, outputs, bias=False))
