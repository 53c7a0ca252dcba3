"""A model as one ONNX file, from wide crops to scores, checked against PyTorch."""

import json
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from evenface.faces.align import CROP_SIDE, TEMPLATE
from evenface.model.model import Model
from evenface.support.errors import EvenfaceError, missing_extra
from evenface.support.files import PathLike, atomic_path

OPSET = 20
TOLERANCE = 0.01
"""In the logit, relative to its size where that is above 1. A score then differs by under 0.003."""
LARGEST_FILE = 2**31 - 2**24
"""Protocol buffers end at 2 GB."""


class CropScorer(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network, self.inputs = model.network, model.inputs

    def forward(self, images: Tensor) -> Tensor:
        return self.network(self.inputs(images)).sigmoid()


def export_onnx(model: Model, target: PathLike) -> float:
    """Write the file, if it agrees with PyTorch. Returns the largest difference in score that was seen."""
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise missing_extra("onnx", "Exporting")
    if model.device.type != "cpu":
        model = replace(model, device=torch.device("cpu"))
    scorer = CropScorer(model).eval()
    if sum(tensor.nbytes for tensor in scorer.state_dict().values()) > LARGEST_FILE:
        raise EvenfaceError("This model's weights are over 2 GB, which is more than one ONNX file can hold.")
    crops = _probe_crops(3)
    with atomic_path(target) as temporary:
        temporary.touch()  # an unwritable place fails now, not after the conversion
        program = _convert(scorer, torch.from_numpy(crops[:2]), model.recipe.detector)
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with the paths of the machine that exported it
        program.model.metadata_props.update(_metadata(model))
        program.save(temporary, external_data=False)
        return _check(temporary, scorer, crops, model.recipe.detector)


def _convert(scorer: CropScorer, example: Tensor, detector: str) -> Any:
    try:
        with _quiet():
            return torch.onnx.export(
                scorer,
                (example,),
                input_names=["images"],
                output_names=["score"],
                dynamic_shapes=({0: torch.export.Dim("faces")},),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        first_line = str(cause).strip().partition("\n")[0]
        operator = re.search(r"\b(?:aten|prims|torchvision)(?:\.|::)\w+", f"{cause} {error}")
        where = f" at the operator {operator[0]}" if operator else ""
        raise EvenfaceError(f"{detector} can't be exported to ONNX: it fails{where} ({first_line})") from None


def _check(file: Path, scorer: CropScorer, crops: NDArray[np.uint8], detector: str) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
    try:
        session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        # Neither batch has the size that was traced.
        exported = np.concatenate([session.run(None, {"images": batch})[0] for batch in (crops, crops[:1])])
    except Exception as error:  # ONNX Runtime's errors share no other base; they name the operator
        raise EvenfaceError(f"ONNX Runtime can't run {detector}, so nothing was written: {error}") from None
    with torch.no_grad():
        expected = scorer(torch.from_numpy(crops)).numpy()[[*range(len(crops)), 0]]
    difference = float(np.abs(exported - expected).max())
    # Compared as logits, since scores near 0 or 1 agree whatever the network did.
    ours, theirs = (torch.logit(torch.from_numpy(scores), eps=1e-4) for scores in (expected, exported))
    if not ((ours - theirs).abs() <= TOLERANCE * ours.abs().clamp(min=1)).all():
        raise EvenfaceError(
            f"The ONNX scores of {detector} differ from PyTorch's by up to {difference:.2g}, so nothing was written."
        )
    return difference


def _probe_crops(count: int) -> NDArray[np.uint8]:
    """Random pictures, from smooth to fine-grained."""
    rng = np.random.default_rng(0)
    coarse = [rng.integers(0, 256, (6 * 4**level, 6 * 4**level, 3), np.uint8) for level in range(count)]
    return np.stack([cv2.resize(x, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_CUBIC) for x in coarse])


def _metadata(model: Model) -> dict[str, str]:
    crop = {
        "side": CROP_SIDE,
        "points": TEMPLATE.tolist(),
        "transform": "similarity",
        "border": "replicate",
        "colours": "RGB",
    }
    calibration = {"logits": model.calibration.logits.tolist(), "datasets": model.calibration.datasets}
    return {"model": model.fingerprint, "crop": json.dumps(crop), "calibration": json.dumps(calibration)}


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter logs pages of notes that a user can't act on."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
