"""`evenface.load`."""

from collections.abc import Iterable
from typing import Any

from evenface.addons.plugins import load_plugins
from evenface.api.scan import scan
from evenface.model.model import Model
from evenface.scanning.inputs import Inputs
from evenface.scanning.results import FileResult
from evenface.support.files import PathLike


class LoadedModel(Model):
    """A model that stays in memory. Any function's `model=` takes it."""

    def scan(self, inputs: Inputs, **options: Any) -> list[FileResult]:
        """`evenface.scan` with this model: on paths, PIL images or RGB arrays, one or several."""
        return scan(inputs, model=self, **options)

    def __repr__(self) -> str:
        return f"<evenface model {self.fingerprint} on {self.device}>"


def load(
    path: PathLike | None = None,
    *,
    device: str | None = None,
    precision: str = "auto",
    plugins: Iterable[PathLike] = (),
) -> LoadedModel:
    """A model file, or the shipped model, ready for repeated use."""
    if files := list(plugins):
        load_plugins(files)
    opened = Model.open(path, device=device, precision=precision)
    model = LoadedModel(opened.contents, opened.device, opened.precision, opened.path)
    model.score([])  # builds the network, so that a missing backbone shows now and the first scan is quick
    return model
