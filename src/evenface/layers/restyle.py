"""Giving an image's early features the style of another, genuine image (CDN's Eq. 8)."""

from itertools import dropwhile
from typing import Literal

import torch
from torch import Tensor, nn

from evenface.data.batch import Batch
from evenface.layers.adain import channel_statistics, move_statistics
from evenface.layers.slot import Slot, for_each_copy
from evenface.recipes.settings import Options, Share


class RestyleSettings(Options):
    alpha: Share = 0.3
    """The chance that an image is restyled."""
    layers: Literal["first", "second", "both"] = "both"
    restyle: Literal["real", "both"] = "real"
    """With `both`, fakes are restyled too, so that being restyled says nothing about the label."""


def early_layers(network: nn.Module, first: nn.Module, which: str) -> list[nn.Module]:
    """`first` and the layer after it: the next convolution, or a transformer's first block."""
    later = dropwhile(lambda module: module is not first, network.modules())
    layers = [module for module in later if isinstance(module, nn.Conv2d) or hasattr(module, "attn")]
    return {"first": layers[:1], "second": layers[1:2], "both": layers[:2]}[which]


class Restyler:
    """Hooks on a network's early layers, which act while `plan` holds the result of `choose`."""

    def __init__(self, settings: RestyleSettings, network: nn.Module, first: nn.Module) -> None:
        self.settings = settings
        self.layers = early_layers(network, first, settings.layers) if settings.alpha else []
        self.plan: Slot[tuple[Tensor, Tensor]] = Slot()
        for layer in self.layers:
            layer.register_forward_hook(self._restyle)

    def draw(self, batch: Batch) -> Batch:
        chances, places = torch.rand(2, len(batch), device=batch.images.device)
        return batch.with_draws(style_chances=chances, style_places=places)

    def choose(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Which images are restyled, and each one's partner: of another dataset or video, where there is one."""
        real = batch.labels == 0
        chosen = (batch.draws["style_chances"] < self.settings.alpha) & (real.sum() >= 2)
        if self.settings.restyle == "real":
            chosen = chosen & real
        # Among equals, the furthest ahead on a circle of random places. Unlike a drawn row number, that
        # still means something in part of a batch.
        places = batch.draws["style_places"]
        preference = (
            4 * (batch.datasets[:, None] != batch.datasets)
            + 2 * (batch.sources[:, None] != batch.sources)
            + (places - places[:, None]) % 1
        )
        others = ~torch.eye(len(batch), dtype=torch.bool, device=real.device)
        return chosen, torch.where(real & others, preference, -1).argmax(1)

    def _restyle(self, layer: nn.Module, _inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        if self.plan.value is None:
            return output
        channels = 1 if isinstance(layer, nn.Conv2d) else -1
        x = output.movedim(channels, 1)
        chosen, partners = (for_each_copy(values, x) for values in self.plan.value)
        chosen = chosen.view(-1, *[1] * (x.ndim - 1))
        own = channel_statistics(x)
        mean, deviation = (torch.where(chosen, value.detach()[partners], value) for value in own)
        return move_statistics(x, own, (mean, deviation)).movedim(1, channels)
