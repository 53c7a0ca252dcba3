"""`evenface.export`."""

from pathlib import Path

from evenface.model.export import export_onnx
from evenface.model.model import Model
from evenface.support.errors import UsageError
from evenface.support.files import PathLike, check_output
from evenface.support.progress import say


def export(out: PathLike, *, model: PathLike | Model | None = None) -> Path:
    """Write the model as an ONNX file, after checking that it scores as PyTorch does."""
    out = Path(out)
    if out.suffix.lower() != ".onnx":
        raise UsageError(f"The file to write must end in .onnx, and {out} doesn't. --model names the model.")
    opened = Model.open(model, device="cpu")
    check_output(out, [opened.path])
    say("Converting the network and checking it. This can take a minute.")
    difference = export_onnx(opened, out)
    say(f"Its scores are within {max(difference, 1e-7):.1g} of PyTorch's.")
    return out
