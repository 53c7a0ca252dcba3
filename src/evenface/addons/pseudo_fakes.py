"""Train on forgeries made from the genuine faces."""

from typing import Any

from pydantic import NonNegativeFloat, field_validator

from evenface.addons.base import ADDONS, Addon
from evenface.data.batch import Needs, PseudoFakes
from evenface.recipes.settings import Options, Share


@ADDONS.register("pseudo-fakes")
class PseudoFakePairs(Addon):
    """Pair each genuine face with a forgery made from it, so that no real deepfake is needed.

    With `makers: {sbi: 1}`: Shiohara and Yamasaki, Detecting Deepfakes with Self-Blended Images, CVPR 2022.
    """

    class Settings(Options):
        makers: dict[str, NonNegativeFloat] = {"self-blend": 2, "swap": 1.5, "smooth": 1.5, "mouth": 1}  # noqa: RUF012
        """How often each maker is used."""
        share: Share = 1.0
        """The share of pairs that are made. The rest take a fake from the manifest, if it has any."""

        @field_validator("makers")
        @classmethod
        def _known(cls, makers: dict[str, float]) -> dict[str, float]:
            from evenface.data.pseudo_fakes import MAKERS

            if not makers.keys() <= MAKERS.keys() or not sum(makers.values()):
                raise ValueError(f"give a positive weight to some of {', '.join(MAKERS)}")
            return makers

    @classmethod
    def needs(cls, settings: Any) -> Needs:
        weights = tuple(sorted((name, weight) for name, weight in settings.makers.items() if weight))
        return Needs(pseudo_fakes=PseudoFakes(weights, settings.share))
