"""What MLDG and LTW share: a trial step on some forgery methods must also help on another."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat
from torch import Tensor

from evenface.addons.base import Addon, Tensors
from evenface.data.batch import Batch
from evenface.recipes.settings import Options

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


class MetaSettings(Options):
    inner_lr: NonNegativeFloat = 1e-3
    """η, the size of the trial step."""
    weight: NonNegativeFloat = 1.0
    """β, the weight of the loss after it."""


class MetaLearning(Addon):
    """Minimises F(θ) + β·G(θ − η∇F(θ)). Its own parameters learn from G alone."""

    # It replaces the gradient computation, so any add-on that wraps that must come later.
    order = 0
    second_order = True

    def split(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The rows of the meta-train and the meta-test batch. Their numbers depend on the batch's size alone."""
        raise NotImplementedError

    def inner_lr(self, batch: Batch) -> float | Tensor:
        return self.settings.inner_lr

    def gradients(self, inner: Callable[[Batch], Tensors], batch: Batch, objective: "Objective") -> Tensors:
        train, test = (batch.take(rows) for rows in self.split(batch))
        own = f"addons.{self.name}."
        weights = {name: value for name, value in objective.trainable().items() if not name.startswith(own)}
        slopes = objective.differentiate(objective.loss(train).total, weights, create_graph=self.second_order)
        rate = self.inner_lr(batch)
        trial = {name: value - rate * slopes[name] for name, value in weights.items()}
        losses = objective.loss(test, trial).output.losses
        assert losses is not None
        held_out = self.settings.weight * losses.float().mean()
        objective.report("meta-test", held_out)
        gradients = objective.differentiate(held_out)
        return gradients | {name: gradients[name] + slope.detach() for name, slope in slopes.items()}
