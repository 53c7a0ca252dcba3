"""A plugin that adds a loss: genuine faces should score alike, whoever they show.

evenface train fair --plugin examples/even_logits.py addons.even-logits.weight=0.1 --data manifest.csv --out run
"""

from pydantic import NonNegativeFloat

from evenface.addons.base import ADDONS, Addon
from evenface.layers.losses import masked_mean
from evenface.recipes.settings import Options


@ADDONS.register("even-logits")
class EvenLogits(Addon):
    """Draws the logits of genuine faces from different videos together."""

    class Settings(Options):
        weight: NonNegativeFloat = 0.1

    def terms(self, batch, output, detector):
        genuine = batch.labels == 0
        # A mask, not an index, keeps the shapes static, so that the step can be compiled.
        pairs = genuine[:, None] & genuine & (batch.sources[:, None] != batch.sources)
        gaps = (output.logits[:, None] - output.logits).square()
        return {"even-logits": self.settings.weight * masked_mean(gaps, pairs)}
