"""Passes that look inside a model, for pictures rather than tables."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from evenface.detectors.base import binary_losses
from evenface.model.model import Model
from evenface.model.weights import restore
from evenface.scanning.explaining import explain
from evenface.studies.passes import Arrays, Trial
from evenface.support.progress import track

TILE = 128
MOST_METHODS = 4
LANDSCAPE_RADIUS = 0.25


def explanations(trial: Trial) -> Arrays:
    """For a genuine face and a fake of each method: the input, and whichever of `Explanation`'s maps there are."""

    def make(model: Model) -> Arrays:
        rows = trial.bench.sample(trial.test, trial.bench.scale.picture_faces).rows
        faces = trial.population.table.iloc[rows].assign(row=rows).sort_values(["label", "method"], kind="stable")
        faces = faces.drop_duplicates(["label", "method"]).head(1 + MOST_METHODS)
        tiles: dict[str, list[NDArray]] = {}
        for image in torch.cat(list(trial.inputs(model, faces["row"].to_numpy()))):
            maps = {"face": image.permute(1, 2, 0).cpu().numpy(), **vars(explain(model.network, image))}
            for name, pixels in maps.items():
                if pixels is not None:
                    tiles.setdefault(name, []).append(cv2.resize(pixels, (TILE, TILE), interpolation=cv2.INTER_AREA))
        names = np.where(faces["label"] == 0, "genuine", faces["method"].replace("", "forged").to_numpy(str))
        return {"names": names, **{name: np.stack(each) for name, each in tiles.items()}}

    return trial.keep(f"explanations{trial.bench.scale.picture_faces}", make)


def features(trial: Trial) -> Arrays:
    """What the head reads, for a sample of faces."""
    sample = trial.bench.sample(trial.test, trial.bench.scale.picture_faces)

    @torch.no_grad()
    def make(model: Model) -> Arrays:
        each = [model.network.run(images).features.cpu() for images in trial.inputs(model, sample.rows)]
        return {"features": torch.cat(each).numpy(), "fake": sample.fake}

    return trial.keep(f"features{len(sample)}", make)


def landscape(trial: Trial) -> Arrays:
    """A sample's cross-entropy as the weights move in a plane of two random directions."""
    sample = trial.bench.sample(trial.test, trial.bench.scale.picture_faces)
    steps = np.linspace(-LANDSCAPE_RADIUS, LANDSCAPE_RADIUS, trial.bench.scale.landscape_points)

    @torch.no_grad()
    def make(model: Model) -> Arrays:
        network = restore(model.contents).to(model.device)  # a copy, since its weights move
        batches, targets = list(trial.inputs(model, sample.rows)), torch.tensor(sample.fake).float()

        def loss() -> float:
            return float(binary_losses(torch.cat([network(images) for images in batches]).cpu(), targets).mean())

        return {"steps": steps, "losses": loss_surface(network, loss, steps)}

    return trial.keep(f"landscape{len(sample)}-{len(steps)}", make)


@torch.no_grad()
def loss_surface(network: torch.nn.Module, loss: Callable[[], float], steps: NDArray) -> NDArray[np.float64]:
    """Each filter's direction has that filter's own length, so that networks compare (Li et al., 2018)."""
    weights = [parameter for parameter in network.parameters() if parameter.dim() > 1]
    generator = torch.Generator().manual_seed(0)

    def direction(weight: torch.Tensor) -> torch.Tensor:
        drawn, filters = torch.randn(weight.shape, generator=generator).flatten(1), weight.flatten(1).cpu()
        return (
            (drawn * filters.norm(dim=1, keepdim=True) / drawn.norm(dim=1, keepdim=True)).view(weight.shape).to(weight)
        )

    planes = [(weight.clone(), direction(weight), direction(weight)) for weight in weights]
    losses = []
    for y, x in track(product(steps.tolist(), repeat=2), "Loss landscape", len(steps) ** 2):
        for weight, (centre, across, up) in zip(weights, planes, strict=True):
            weight.copy_(centre + x * across + y * up)
        losses.append(loss())
    return np.reshape(losses, (len(steps), len(steps)))
