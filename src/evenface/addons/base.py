"""What an add-on is: a change to the training of any detector, made through a few hooks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar

from torch import Tensor, nn

from evenface.data.batch import Batch, Needs
from evenface.detectors.base import Build, Detector, Output
from evenface.recipes.settings import Options
from evenface.support.registry import Registry

if TYPE_CHECKING:
    from evenface.addons.objective import Objective

Tensors = dict[str, Tensor]


class Addon(nn.Module):
    """Its parameters are trained and its buffers checkpointed, but a model file holds neither.

    The hooks are listed in the order in which they are called. Don't keep the detector as an attribute.
    """

    name: ClassVar[str]
    Settings: ClassVar[type[Options]] = Options
    order: ClassVar[int] = 50
    """Add-ons act from the lowest order to the highest, so the highest wraps the others' `gradients`."""
    refuses: ClassVar[dict[str, str]] = {}
    """Other add-ons that can't go with this one, each with the reason."""
    spoils: ClassVar[dict[str, str]] = {}
    """Fields of `Needs` that a detector can't have with this add-on, each with the reason."""
    second_order: bool = False
    """It differentiates through a gradient, so the step runs uncompiled and with plain attention."""
    lr_scale: float = 1.0
    """The learning rate of its own parameters, relative to the recipe's."""

    def __init__(self, settings: Any, build: Build) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs()

    @classmethod
    def requires(cls, settings: Any) -> dict[str, str]:
        """Other add-ons that these settings can't do without, each with the reason."""
        return {}

    def attach(self, detector: Detector) -> None:
        """Alter the network once, keeping its tensors' names. Raise `UsageError` if the pairing can't work."""

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        """Alter the batch or its targets, and make this step's random draws. Called once a step."""
        return batch

    def during_pass(self, batch: Batch, detector: Detector) -> AbstractContextManager[Any]:
        """A context around each training pass, for handing the batch's draws to layers altered in `attach`."""
        return nullcontext()

    def reduce(self, losses: Tensor, batch: Batch, output: Output) -> Tensor:
        """The per-image losses as one number. Only one add-on of a recipe may override this."""
        return losses.mean()

    def terms(self, batch: Batch, output: Output, detector: Detector) -> Tensors:
        """Further scalar losses by name, already weighted. Like the pass itself, it changes nothing."""
        return {}

    def gradients(self, inner: Callable[[Batch], Tensors], batch: Batch, objective: "Objective") -> Tensors:
        """Wrap or replace the gradient computation. The keys are those of `objective.trainable()`."""
        return inner(batch)

    def after_step(self, batch: Batch, output: Output, detector: Detector) -> None:
        """Move state, once per optimiser step and without gradient. `output` is the step's first pass."""

    def finish(self, tensors: Tensors, detector: Detector) -> Tensors:
        """Fold what inference needs of this add-on into the detector's tensors, as a model file will hold them."""
        return tensors


ADDONS: Registry[Addon] = Registry("add-on", "evenface.addons")
