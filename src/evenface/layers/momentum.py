"""A copy of some layers that follows them by moving average."""

from copy import deepcopy
from typing import Any, Self

import torch
from torch import Tensor, nn

from evenface.layers.slot import Slot


class MomentumCopy(nn.Module):
    """Its weights take no gradient, but gradient flows through it. Call `follow` once per optimiser step.

    `source` may be a throwaway container of layers that a detector owns. An `evaluating` copy stays in
    evaluation mode, and its batch-norm statistics follow too; any other keeps its own.
    """

    def __init__(self, source: nn.Module, momentum: float = 0.999, *, evaluating: bool = False) -> None:
        super().__init__()
        self.copy: Any = deepcopy(source).requires_grad_(False)
        self.momentum, self.evaluating = momentum, evaluating
        self.rows: Slot[Tensor] = Slot()
        """Filled while the copy sees only these rows of the batch, so that add-ons can match their draws."""
        self._source = (source,)  # in a tuple, or its tensors would be listed twice
        self.train(source.training)

    def forward(self, *inputs: Any) -> Any:
        return self.copy(*inputs)

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.evaluating)

    def twin(self, layer: nn.Module) -> Any:
        """The copy of one of the source's layers; None for any other."""
        names = [name for name, module in self._source[0].named_modules() if module is layer]
        return self.copy.get_submodule(names[0]) if names else None

    def follow(self) -> None:
        self._approach(1 - self.momentum, statistics=self.evaluating)

    def restart(self) -> None:
        """Become equal to the source, which may have been given other weights since the copy was made."""
        self._approach(1.0, statistics=True)

    @torch.no_grad()
    def _approach(self, share: float, *, statistics: bool) -> None:
        source = self._source[0]
        own = dict(self.copy.named_parameters())
        leading: dict[str, Tensor] = dict(source.named_parameters())
        if statistics:
            own |= {name: value for name, value in self.copy.named_buffers() if value.is_floating_point()}
            leading |= dict(source.named_buffers())
        torch._foreach_lerp_(list(own.values()), [leading[name] for name in own], share)
