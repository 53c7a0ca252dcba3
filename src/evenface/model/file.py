"""The model file: one safetensors file with a JSON header, which names no code to run."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from evenface.model.calibration import Calibration
from evenface.model.sketch import Sketch
from evenface.recipes.settings import Recipe
from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike, atomic_path, file_sha256

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "default.safetensors"
SKETCHES = ("trained_on", "calibrated_on")


@dataclass(frozen=True, eq=False)
class Contents:
    recipe: Recipe
    tensors: dict[str, Tensor]
    """The detector's, less those that the hub can give back."""
    backbone_sha256: str | None = None
    """Of the hub's file, if the model relies on it."""
    calibration: Calibration = field(default_factory=lambda: Calibration(np.empty(0, np.float32)))
    trained_on: Sketch = field(default_factory=Sketch)
    calibrated_on: Sketch = field(default_factory=Sketch)
    figures: dict[str, Any] = field(default_factory=dict)
    """Measured catch rates, which hold for this calibration only."""

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the weights and the calibration."""
        digest = hashlib.sha256(f"{self.backbone_sha256}".encode() + self.calibration.logits.tobytes())
        for name, tensor in sorted(self.tensors.items()):
            digest.update(name.encode())
            digest.update(tensor.cpu().reshape(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()[:16]


def write_tensors(path: PathLike, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    # Copies, because safetensors refuses tensors that share memory or are channels-last.
    plain = {k: v.detach().cpu().clone(memory_format=torch.contiguous_format) for k, v in tensors.items()}
    with atomic_path(path) as temporary:
        temporary.write_bytes(save(plain, {"evenface": json.dumps({"format": FORMAT_VERSION} | header)}))


def read_tensors(path: PathLike, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """A file written by `write_tensors` whose header says that it is of this `kind`."""
    if not Path(path).is_file():
        raise EvenfaceError(f"There is no {kind} file {path}.")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["evenface"])
            if header["format"] > FORMAT_VERSION:
                raise EvenfaceError(f"{path} was written by a newer evenface (format {header['format']}). Upgrade.")
            if header["kind"] != kind:
                raise EvenfaceError(f"{path} is a {header['kind']}, not a {kind}.")
            # Copied out of the mapped file, so that it can be replaced, on Windows too.
            return {name: file.get_tensor(name).clone() for name in file.keys()}, header  # noqa: SIM118
    except SafetensorError:
        raise EvenfaceError(f"{path} is not a whole safetensors file: it is cut short or of another kind.") from None
    except (KeyError, TypeError, ValueError):
        raise EvenfaceError(f"{path} is a safetensors file, but not an evenface {kind}.") from None


def section(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def prefixed(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def write_model(path: PathLike, contents: Contents) -> None:
    tensors = prefixed(contents.tensors, "network.") | {"calibration": torch.tensor(contents.calibration.logits)}
    tensors |= {name: torch.tensor(getattr(contents, name).prefixes.view(np.int64)) for name in SKETCHES}
    header = {
        "kind": "model",
        "fingerprint": contents.fingerprint,
        "recipe": contents.recipe.model_dump(mode="json"),
        "backbone_sha256": contents.backbone_sha256,
        "calibration_datasets": contents.calibration.datasets,
        "figures": contents.figures,
    }
    write_tensors(path, tensors, header)


def read_model(path: PathLike) -> Contents:
    tensors, header = read_tensors(path, "model")
    try:
        trained_on, calibrated_on = (Sketch(tensors[name].numpy().view(np.uint64)) for name in SKETCHES)
        contents = Contents(
            Recipe.model_validate(header["recipe"]),
            section(tensors, "network."),
            header["backbone_sha256"],
            Calibration(tensors["calibration"].numpy(), header["calibration_datasets"]),
            trained_on,
            calibrated_on,
            header["figures"],
        )
        if contents.fingerprint == header["fingerprint"]:
            return contents
    except (KeyError, TypeError, ValueError):
        pass
    raise EvenfaceError(f"{path} is damaged: its contents don't match its header.")


def backbone_checksum(weights: Path) -> str:
    # The hub's cache names each large file after its SHA-256, which saves reading 600 MB at every start.
    name = weights.resolve().name
    return name if re.fullmatch("[0-9a-f]{64}", name) else file_sha256(weights)
