"""Training on the worst-served images."""

from torch import Tensor

from evenface.addons.base import ADDONS, Addon
from evenface.data.batch import Batch
from evenface.detectors.base import Output
from evenface.layers.cvar import Alpha, cvar
from evenface.recipes.settings import Options


@ADDONS.register("dag-fdd")
class DagFdd(Addon):
    """Trains on the images with the highest losses, and needs no demographic labels.

    Ju, Hu, Jia, Chen, Lyu, "Improving Fairness in Deepfake Detection", WACV 2024.
    """

    class Settings(Options):
        alpha: Alpha = 0.5
        """The share of the batch that counts."""

    def reduce(self, losses: Tensor, batch: Batch, output: Output) -> Tensor:
        return cvar(losses, self.settings.alpha)
