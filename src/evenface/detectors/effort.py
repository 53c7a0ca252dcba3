"""Yan et al., Orthogonal Subspace Decomposition for Generalizable AI-Generated Image Detection, ICML 2025."""

import math

import torch
from pydantic import NonNegativeFloat
from timm.layers import Attention
from torch import Tensor, nn
from torch.linalg import vector_norm

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Output
from evenface.detectors.two_class import TwoClassDetector
from evenface.layers.adapters import AdaptedLinear
from evenface.layers.blocks import full_precision
from evenface.recipes.settings import Options
from evenface.support.errors import UsageError
from evenface.support.progress import track


class ResidualLinear(AdaptedLinear):
    """A stack of square matrices, of which only each one's smallest singular triple is trained.

    The weight stays as the hub has it: the first triple (u0, s0, v0) is taken away and the trained one added.
    """

    u0: Tensor
    s0: Tensor
    v0: Tensor

    def __init__(self, linear: nn.Linear, *, decompose: bool = True) -> None:
        super().__init__(linear)
        matrices = self.matrices()
        if decompose:
            left, values, right = torch.linalg.svd(matrices)
            u, s, v = left[:, :, -1], values[:, -1:], right[:, -1]
        else:
            u, s, v = (matrices.new_zeros(len(matrices), n) for n in (linear.in_features, 1, linear.in_features))
        for name, value in {"u0": u, "s0": s, "v0": v}.items():
            self.register_buffer(name, value.clone())
        self.u, self.s, self.v = (nn.Parameter(value.clone()) for value in (u, s, v))

    def matrices(self) -> Tensor:
        return self.weight.unflatten(0, (-1, self.weight.shape[1]))

    def factors(self) -> tuple[Tensor, Tensor]:
        columns = torch.stack([self.s * self.u, -self.s0 * self.u0], 2)
        return torch.block_diag(*columns), torch.stack([self.v, self.v0], 1).flatten(0, 1)

    def orthogonality(self) -> Tensor:
        """For each matrix, ½‖ÛÛᵀ − I‖ + ½‖V̂V̂ᵀ − I‖."""
        return (_projector_gap(self.u, self.u0) + _projector_gap(self.v, self.v0)) / 2

    def preservation(self) -> Tensor:
        """For each matrix, the change in its squared norm, expanded so that the large part never appears."""
        s, s0 = self.s[:, 0], self.s0[:, 0]
        with full_precision(s):
            whole = torch.einsum("ki,kij,kj->k", self.u, self.matrices(), self.v)
        principal = whole - s0 * _dot(self.u, self.u0) * _dot(self.v, self.v0)
        return (2 * s * principal + s**2 * _dot(self.u, self.u) * _dot(self.v, self.v) - s0**2).abs()


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1)


def _projector_gap(u: Tensor, u0: Tensor) -> Tensor:
    """‖uuᵀ − u₀u₀ᵀ‖. The frozen vectors span all but u₀, so this is ‖ÛÛᵀ − I‖ without forming Û."""
    gap, total = u - u0, u + u0
    parts = [vector_norm(gap, dim=1) * vector_norm(total, dim=1), _dot(gap, total)]
    return vector_norm(torch.stack(parts), dim=0) / math.sqrt(2)


@DETECTORS.register("effort")
class Effort(TwoClassDetector):
    """A frozen vision transformer that trains only the weakest singular direction of each attention matrix."""

    class Settings(Options):
        orthogonality: NonNegativeFloat = 0.0
        """The paper gives this term and the next the weight 1; the authors' code leaves both off."""
        preservation: NonNegativeFloat = 0.0

    def __init__(self, build: Build) -> None:
        super().__init__(build, frozen=True)
        layers = [module for module in self.backbone.modules() if isinstance(module, Attention)]
        if not layers or any(layer.proj.in_features != layer.qkv.in_features for layer in layers):
            raise UsageError(
                f"effort trains the square matrices of plain attention layers, and {build.recipe.backbone} "
                "has none. Choose a vision transformer, such as vit_base_patch16_clip_quickgelu_224.openai."
            )
        for layer in track(layers, "Decomposing attention layers", len(layers)):
            for name in ("qkv", "proj"):
                setattr(layer, name, ResidualLinear(getattr(layer, name), decompose=not build.loading))

    def training_pass(self, batch: Batch) -> Output:
        output = super().training_pass(batch)
        layers = [module for module in self.backbone.modules() if isinstance(module, ResidualLinear)]
        if weight := self.settings.orthogonality:
            output.terms["orthogonality"] = weight * torch.cat([x.orthogonality() for x in layers]).mean()
        if weight := self.settings.preservation:
            output.terms["preservation"] = weight * torch.cat([x.preservation() for x in layers]).mean()
        return output
