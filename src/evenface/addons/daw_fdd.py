"""Training on the worst-served groups."""

from typing import Any

from torch import Tensor

from evenface.addons.base import ADDONS, Addon
from evenface.data.batch import Batch, Needs
from evenface.detectors.base import Build, Output
from evenface.layers.cvar import Alpha, group_cvar
from evenface.recipes.columns import Columns
from evenface.recipes.settings import Options


@ADDONS.register("daw-fdd")
class DawFdd(Addon):
    """Trains on the demographic groups with the highest losses, each counting once whatever its size.

    Ju, Hu, Jia, Chen, Lyu, "Improving Fairness in Deepfake Detection", WACV 2024.
    """

    class Settings(Options):
        groups: Columns = ("gender", "race")
        """The manifest's columns whose intersection is the group."""
        within_groups: Alpha = 0.9
        across_groups: Alpha = 0.5

    def __init__(self, settings: Any, build: Build) -> None:
        super().__init__(settings, build)
        self.group_count = len(build.facts.group_counts)

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs(groups=settings.groups)

    def reduce(self, losses: Tensor, batch: Batch, output: Output) -> Tensor:
        settings = self.settings
        return group_cvar(losses, batch.groups, self.group_count, settings.within_groups, settings.across_groups)
