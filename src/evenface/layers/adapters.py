"""Linear layers that learn a small change to a frozen weight, and merge it for inference."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class AdaptedLinear(nn.Module):
    """A frozen linear layer plus the low-rank change `up @ down`. `weight` and `bias` keep their names."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def factors(self) -> tuple[Tensor, Tensor]:
        """`up` (outputs × rank) and `down` (rank × inputs)."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        up, down = self.factors()
        return F.linear(x, self.weight, self.bias) + F.linear(F.linear(x, down), up)

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        outputs, inputs = self.weight.shape
        linear = nn.Linear(inputs, outputs, device="meta")
        linear.weight = nn.Parameter(torch.addmm(self.weight, *self.factors()), requires_grad=False)
        linear.bias = self.bias
        return linear


class LoraLinear(AdaptedLinear):
    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__(linear)
        bound = linear.in_features**-0.5
        self.down = nn.Parameter(torch.empty(rank, linear.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))

    def factors(self) -> tuple[Tensor, Tensor]:
        return self.up, self.down


def merge_adapters(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, AdaptedLinear):
            network.set_submodule(name, module.merged())
