"""Images with like signatures should get like logits."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import torch
from pydantic import Field, NonNegativeFloat, field_validator
from torch import Tensor

from evenface.addons.base import ADDONS, Addon, Tensors
from evenface.data.batch import Batch
from evenface.detectors.base import Build, Detector, Output
from evenface.layers.dncnn import DnCnn
from evenface.layers.signature import (
    PATCH,
    STEPS,
    Denoiser,
    Step,
    averaged_signatures,
    gaussian_denoiser,
    pair_distances,
    pairwise_hinge,
    signatures,
)
from evenface.recipes.settings import Options

if TYPE_CHECKING:
    from evenface.addons.objective import Objective

PAPER_TAU = 1e-5
# At 256 px, averaged signatures of face crops lie about 300 times closer, so a typical pair keeps its allowance.
AVERAGED_TAU = 3e-3


@ADDONS.register("individual-fairness")
class IndividualFairness(Addon):
    """Penalises pairs of images whose logits differ by more than their signatures do.

    "Rethinking Individual Fairness in Deepfake Detection", Eq. 1 and 3.
    """

    order = 40

    class Settings(Options):
        weight: NonNegativeFloat = 0.001
        """λ."""
        tau: NonNegativeFloat | None = None
        """By default, the one that suits the signature."""
        signature: Literal["steps", "averaged", "anchored"] = "steps"
        """What distances are taken between: the result of `steps`, the averaged signature, or [r, x − r]."""
        steps: tuple[Step, ...] = STEPS
        """In any order. With none, distances are between pixels, as in the Naive baseline."""
        patch: Annotated[int, Field(ge=2)] = PATCH
        dncnn: str | None = None
        """A file of DnCNN weights, to denoise with in place of the Gaussian."""

        @field_validator("steps", mode="before")
        @classmethod
        def _without_brackets(cls, steps: Any) -> Any:
            return steps.replace(",", " ").split() if isinstance(steps, str) else steps

    def __init__(self, settings: Any, build: Build) -> None:
        super().__init__(settings, build)
        usual_tau = AVERAGED_TAU if settings.signature == "averaged" else PAPER_TAU
        self.tau = usual_tau if settings.tau is None else settings.tau
        self.denoiser: Denoiser = DnCnn(Path(settings.dncnn).expanduser()) if settings.dncnn else gaussian_denoiser

    @classmethod
    def requires(cls, settings: Any) -> dict[str, str]:
        return {"anchoring": "signature=anchored reads its references"} if settings.signature == "anchored" else {}

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        # In part of a batch, a row's place in the whole picks its column of the distances.
        places = torch.arange(len(batch), device=batch.images.device)
        return batch.with_draws(distances=pair_distances(self._signatures(batch)), places=places)

    def terms(self, batch: Batch, output: Output, detector: Detector) -> Tensors:
        distances = batch.draws["distances"][:, batch.draws["places"]]
        return {"fairness": self.settings.weight * pairwise_hinge(output.logits, distances, self.tau)}

    def _signatures(self, batch: Batch) -> Tensor:
        settings, images = self.settings, 2 * batch.images - 1
        if settings.signature == "averaged":
            return averaged_signatures(images, patch=settings.patch, denoiser=self.denoiser)
        if settings.signature == "anchored":
            references = 2 * batch.draws["references"] - 1
            shown = references * ~batch.shared["references_masked"]
            return torch.cat([shown, images - references], 1).flatten(1)
        return signatures(images, settings.steps, patch=settings.patch, denoiser=self.denoiser)
