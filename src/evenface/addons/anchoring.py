"""The network sees [r, x − r] for a reference image r, which changes its first layer and nothing else."""

from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from evenface.addons.base import ADDONS, Addon, Tensors
from evenface.data.batch import Batch
from evenface.detectors.base import Build, Detector, Output
from evenface.layers.momentum import MomentumCopy
from evenface.layers.offset import OFFSET
from evenface.layers.slot import Slot, for_each_copy
from evenface.recipes.settings import Options, Share

if TYPE_CHECKING:
    from evenface.addons.objective import Objective


@ADDONS.register("anchoring")
class Anchoring(Addon):
    """Each image is seen relative to a random other one; a saved model uses the mean image, at no cost.

    "Rethinking Individual Fairness in Deepfake Detection", section 5.1.
    """

    order = 20

    class Settings(Options):
        mask_probability: Share = 0.2
        masked_target: Literal["uniform", "label"] = "uniform"
        """What a batch with masked references is trained towards: the paper's 0.5, or its code's labels."""
        lr_scale: NonNegativeFloat = 1.0
        """The learning rate of the reference's kernel W_r, relative to the recipe's."""

    previous: Tensor
    previous_sources: Tensor
    mean_image: Tensor
    steps: Tensor

    def __init__(self, settings: Any, build: Build) -> None:
        super().__init__(settings, build)
        self.lr_scale = settings.lr_scale
        count, side = build.recipe.batch_size, build.recipe.image_size
        self.register_buffer("previous", torch.zeros(count, 3, side, side, dtype=torch.uint8))
        self.register_buffer("previous_sources", torch.zeros(count, dtype=torch.long))
        self.register_buffer("mean_image", torch.full((1, 3, side, side), 0.5))
        self.register_buffer("steps", torch.tensor(0))
        self._references: Slot[tuple[Tensor, Tensor]] = Slot()

    def attach(self, detector: Detector) -> None:
        layer = detector.first_layer()
        # W_r. The layer's own kernel is W_d. It is called through `forward`, which skips the copied hooks.
        self.reference_layer = deepcopy(layer).requires_grad_(True)
        self.reference_layer.bias = None
        self.followers = nn.ModuleList()
        self._hook(layer, self.reference_layer, Slot())
        for copy in detector.modules():
            if isinstance(copy, MomentumCopy) and (twin := copy.twin(layer)) is not None:
                follower = MomentumCopy(self.reference_layer, copy.momentum)
                self.followers.append(follower)
                self._hook(twin, follower.copy, copy.rows)

    def prepare_batch(self, batch: Batch, objective: "Objective") -> Batch:
        device = batch.images.device
        allowed = (batch.sources[:, None] != self.previous_sources) & (self.steps > 0)
        picks = (torch.rand(allowed.shape, device=device) + allowed).argmax(1)
        found = allowed.any(1).view(-1, 1, 1, 1)
        references = torch.where(found, self.previous[picks] / 255, self.mean_image)
        masked = torch.rand((), device=device) < self.settings.mask_probability
        if self.settings.masked_target == "uniform":
            batch = replace(batch, targets=torch.where(masked, 0.5, batch.targets))  # Eq. 2
        references = torch.empty_like(batch.images).copy_(references)  # in the images' memory format
        return batch.with_draws(references=references).with_shared(references_masked=masked)

    def during_pass(self, batch: Batch, detector: Detector) -> AbstractContextManager[Any]:
        references = detector.front_end(batch.draws["references"])
        return self._references.holding((references, batch.shared["references_masked"]))

    def after_step(self, batch: Batch, output: Output, detector: Detector) -> None:
        count = len(self.previous)
        rows = torch.arange(count, device=batch.images.device) * len(batch) // count
        self.previous.copy_((batch.images[rows].clamp(0, 1) * 255).round())
        self.previous_sources.copy_(batch.sources[rows])
        self.steps += 1
        self.mean_image += (batch.images.mean(0) - self.mean_image) / self.steps
        for follower in self.followers.children():
            assert isinstance(follower, MomentumCopy)
            follower.follow()

    def finish(self, tensors: Tensors, detector: Detector) -> Tensors:
        """W_d∗(x − r) + W_r∗r is the plain layer plus a constant, once r is fixed at the mean image."""
        layer = detector.first_layer()
        reference = detector.front_end(self.mean_image)
        bias = layer.forward(torch.zeros_like(reference))
        offset = self.reference_layer.forward(reference) - (layer.forward(reference) - bias)
        key = next(f"{name}.{OFFSET}" for name, module in detector.named_modules() if module is layer)
        # A run that started from an anchored model has that model's offset too.
        return tensors | {key: (offset + tensors.get(key, 0)).contiguous()}

    def _hook(self, layer: nn.Module, reference_layer: nn.Module, rows: Slot[Tensor]) -> None:
        layer.register_forward_pre_hook(partial(self._subtract_reference, rows))
        # First of the layer's hooks, so that the others see the anchored layer's whole output.
        layer.register_forward_hook(partial(self._add_reference, rows, reference_layer), prepend=True)

    def _references_of(self, x: Tensor, rows: Slot[Tensor]) -> Tensor:
        assert self._references.value is not None
        references = self._references.value[0]
        return for_each_copy(references, x) if rows.value is None else references[rows.value]

    def _subtract_reference(self, rows: Slot[Tensor], _layer: nn.Module, inputs: tuple[Tensor]) -> Any:
        if self._references.value is None:
            return inputs
        return (inputs[0] - self._references_of(inputs[0], rows),)

    def _add_reference(
        self, rows: Slot[Tensor], reference_layer: nn.Module, _layer: nn.Module, _inputs: Any, output: Tensor
    ) -> Tensor:
        if self._references.value is None:
            return output
        masked = self._references.value[1]
        return output + reference_layer.forward(self._references_of(output, rows) * ~masked)
