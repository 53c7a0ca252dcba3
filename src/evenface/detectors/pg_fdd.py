"""Lin, He, Ju, Wang, Ding and Hu, Preserving Fairness Generalization in Deepfake Detection, CVPR 2024."""

from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from evenface.data.batch import Batch, Needs
from evenface.detectors.base import DETECTORS, Build, Output, binary_losses
from evenface.detectors.ucf import Encoder, Ucf, class_head, projection
from evenface.layers.adain import adain
from evenface.layers.blocks import FakeMinusReal
from evenface.layers.cvar import Alpha, group_cvar
from evenface.recipes.columns import Columns
from evenface.recipes.settings import Share

MARGIN_SCALE = 30.0


def group_margins(counts: tuple[int, ...]) -> Tensor:
    """0.5 for the rarest group, falling with the fourth root of a group's size."""
    sizes = torch.tensor(counts).clamp(min=1)
    return 0.5 * (sizes.min() / sizes) ** 0.25


@DETECTORS.register("pg-fdd")
class PgFdd(Ucf):
    """UCF with a demographic branch and a loss on the worst-served groups.

    `head` is the paper's fused head. It pools AdaIN(demographic, common), whose channel means are those
    of the common map, so it reads the common features directly and the score never sees the third encoder.
    """

    class Settings(Ucf.Settings):
        shuffle: Share = 0.0
        groups: Columns = ("gender", "race")
        """The manifest's columns whose intersection is the group."""
        demographic: NonNegativeFloat = 0.1
        fairness: NonNegativeFloat = 1.0
        within_groups: Alpha = 0.9
        across_groups: Alpha = 0.5

    training_only = (*Ucf.training_only, "common_head", "demographic", "group_part", "group_head")
    margins: Tensor

    def __init__(self, build: Build) -> None:
        super().__init__(build)
        if not build.loading:
            width, counts = self.settings.width, build.facts.group_counts
            self.common_head = class_head(width, 2, FakeMinusReal())
            self.demographic = Encoder(build, width)
            self.group_part = projection(width)
            self.group_head = class_head(width, len(counts))
            self.register_buffer("margins", group_margins(counts), persistent=False)

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return replace(super().needs(settings), groups=settings.groups)

    def training_pass(self, batch: Batch) -> Output:
        settings, count = self.settings, len(self.margins)
        output = self.run(batch.images)
        output.losses = binary_losses(self.common_head(output.features)[:, 0], batch.targets)

        x = self.normalise(batch.images)
        demographic = self.demographic(x)
        guesses = self.group_head(self.group_part(demographic).mean((2, 3))).float()
        margins = self.margins * (batch.groups[:, None] == torch.arange(count, device=x.device))
        group_loss = F.cross_entropy(MARGIN_SCALE * (guesses - margins), batch.groups)
        fused = binary_losses(output.logits, batch.targets)
        worst = group_cvar(fused, batch.groups, count, settings.within_groups, settings.across_groups)

        output.terms = self.separation_terms(batch, output, adain(demographic, self.content(x)))
        output.terms |= {"demographic": settings.demographic * group_loss, "group-fairness": settings.fairness * worst}
        return output
