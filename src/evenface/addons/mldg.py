"""Meta-learning across forgery methods."""

from math import ceil
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor

from evenface.addons.base import ADDONS
from evenface.addons.meta_learning import MetaLearning, MetaSettings
from evenface.data.batch import Batch, Needs
from evenface.detectors.base import Build

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


@ADDONS.register("mldg")
class Mldg(MetaLearning):
    """Each step holds one forgery method out, and a step on the others should help on it too.

    Li, Yang, Song, Hospedales, "Learning to Generalize: Meta-Learning for Domain Generalization", AAAI 2018.
    """

    refuses: ClassVar[dict[str, str]] = {
        "core": "splitting the batch would part the two views of an image",
        "ltw": "LTW is MLDG with weights, and takes the trial step itself",
    }

    class Settings(MetaSettings):
        first_order: bool = False
        """Treat the trial step's gradient as a constant, which takes less time and memory."""

    def __init__(self, settings: Any, build: Build) -> None:
        super().__init__(settings, build)
        self.second_order = not settings.first_order
        self.method_count = len(build.facts.methods)

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        return Needs(pairs="random", methods=2)

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        methods = torch.arange(1, self.method_count + 1, device=batch.methods.device)
        present = (batch.methods[:, None] == methods).any(0)
        return batch.with_shared(held_out=1 + (torch.rand(len(methods), device=methods.device) + present).argmax())

    def split(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """A genuine face goes with its pair's fake, so that both parts are batches of pairs."""
        pairs = len(batch) // 2
        held_out = batch.methods[pairs:] == batch.shared["held_out"]
        tested = ceil(pairs / self.method_count)
        train, test = _filled(~held_out, max(1, pairs - tested)), _filled(held_out, tested)
        return torch.cat([train, train + pairs]), torch.cat([test, test + pairs])


def _filled(wanted: Tensor, count: int) -> Tensor:
    """`count` of the wanted rows, repeated if they are fewer. With none wanted, any will do."""
    available = torch.where(wanted.any(), wanted.sum(), len(wanted))
    return (~wanted).byte().argsort(stable=True)[torch.arange(count, device=wanted.device) % available]
