"""CDN's change of style, without its decoder."""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from evenface.addons.base import ADDONS, Addon
from evenface.data.batch import Batch
from evenface.detectors.base import Detector
from evenface.layers.restyle import Restyler, RestyleSettings

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


@ADDONS.register("restyling")
class Restyling(Addon):
    """Early features take the channel statistics of another genuine face.

    "Contrastive Desensitization Learning for Cross Domain Face Forgery Detection", Eq. 8.
    """

    order = 30
    Settings = RestyleSettings

    def attach(self, detector: Detector) -> None:
        self.restyler = Restyler(self.settings, detector, detector.first_layer())

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        return self.restyler.draw(batch)

    def during_pass(self, batch: Batch, detector: Detector) -> AbstractContextManager[Any]:
        return self.restyler.plan.holding(self.restyler.choose(batch)) if detector.training else nullcontext()
