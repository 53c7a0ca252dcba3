"""Contrastive desensitization: RECCE's network, trained to see through a change of style."""

from math import ceil
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from evenface.data.batch import Batch
from evenface.detectors.base import DETECTORS, Build, Output
from evenface.detectors.recce import Reconstructing
from evenface.layers.adain import channel_statistics
from evenface.layers.losses import masked_mean, pooled_similarities, real_pair_gap, squared_errors
from evenface.layers.momentum import MomentumCopy
from evenface.layers.restyle import Restyler, RestyleSettings
from evenface.layers.slot import Slot
from evenface.recipes.settings import Share


@DETECTORS.register("cdn")
class Cdn(Reconstructing):
    """Genuine faces take on each other's style, and the decoder must still rebuild the original.

    "Contrastive Desensitization Learning for Cross Domain Face Forgery Detection".
    """

    refuses: ClassVar[dict[str, str]] = {"restyling": "it restyles by itself, at the rate network.alpha"}
    training_only = ("follower",)

    class Settings(RestyleSettings):
        dropout: Share = 0.2
        momentum: Share = 0.999
        denoising_weight: NonNegativeFloat = 0.1
        intrinsic_weight: NonNegativeFloat = 0.1
        domain_weight: NonNegativeFloat = 0.1
        boundary_weight: NonNegativeFloat = 0.1
        relative: bool = False
        """Divide the intrinsic and domain errors by their targets' mean square. As the paper has them, they grow
        with the size of the backbone's features."""

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        if build.loading:
            return
        encoder = nn.Sequential(*(self.backbone.get_submodule(link.name) for link in self.encoder))
        self.follower = MomentumCopy(encoder, self.settings.momentum, evaluating=True)
        self.restyler = Restyler(self.settings, self.backbone, self.first_layer())
        self._styles: Slot[list[Tensor]] = Slot()
        self._style_depth = 0
        for layer in self.restyler.layers:
            self.follower.twin(layer).register_forward_hook(self._note_style)
            self._style_depth = next(i for i, part in enumerate(encoder, 1) if layer in part.modules())

    def prepare_batch(self, batch: Batch) -> Batch:
        return self.restyler.draw(batch)

    def training_pass(self, batch: Batch) -> Output:
        settings = self.settings
        chosen, partners = self.restyler.choose(batch)
        with self.restyler.plan.holding((chosen, partners)):
            output = super().training_pass(batch)
        real = batch.labels == 0
        errors = output.saved["error"].square().mean((1, 2, 3))
        distances = 1 - pooled_similarities(output.saved["bottleneck"])
        output.terms = {
            "denoising": settings.denoising_weight * masked_mean(errors, real),  # Eq. 12
            "boundary": settings.boundary_weight * real_pair_gap(distances, batch.labels),  # Eq. 18
        }
        if self.restyler.layers and (settings.intrinsic_weight or settings.domain_weight):
            intrinsic, domain = self.alignment_losses(batch, output, chosen & real, partners)
            output.terms["intrinsic"] = settings.intrinsic_weight * intrinsic
            output.terms["domain"] = settings.domain_weight * domain
        return output

    def alignment_losses(
        self, batch: Batch, output: Output, restyled: Tensor, partners: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Seen by the follower, a reconstruction keeps its content (Eq. 9) and has its partner's style (Eq. 10)."""
        assert output.reconstruction is not None
        # A fixed number of rows keeps shapes static. It is twice as many as a balanced batch restyles on
        # average; should there be more, these are a random sample of them.
        count = ceil(self.settings.alpha * len(batch))
        rows = (batch.draws["style_chances"] + ~restyled).topk(count, largest=False).indices
        content, style = self._follow(output.reconstruction[rows], rows, len(self.encoder))
        with torch.no_grad():
            _, wanted = self._follow(batch.images[partners[rows]], partners[rows], self._style_depth)
        intrinsic = self._errors(content, output.saved["bottleneck"].detach()[rows])
        # Each layer has an error for its means and one for its deviations, which is twice their average.
        domain = 2 * torch.stack([self._errors(*pair) for pair in zip(style, wanted, strict=True)]).sum(0)
        return masked_mean(intrinsic, restyled[rows]), masked_mean(domain, restyled[rows])

    def after_step(self, batch: Batch, output: Output) -> None:
        self.follower.follow()

    def _errors(self, found: Tensor, target: Tensor) -> Tensor:
        errors = squared_errors(found, target)
        return errors / (target.float().square().flatten(1).mean(1) + 1e-6) if self.settings.relative else errors

    def _follow(self, images: Tensor, rows: Tensor, depth: int) -> tuple[Tensor, list[Tensor]]:
        """The follower's map after `depth` layers, and the means and deviations of the restyled ones."""
        x = self.front_end(images)
        statistics: list[Tensor] = []
        with self.follower.rows.holding(rows), self._styles.holding(statistics):
            for index in range(depth):
                x = self.follower.copy[index](x)
        return x, statistics

    def _note_style(self, _layer: nn.Module, _inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if self._styles.value is not None:
            self._styles.value.append(torch.cat(channel_statistics(output), 1))
