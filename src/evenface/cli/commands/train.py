from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evenface
from evenface.cli.options import Device, FaceModel, Manifests, Overrides, Plugins


def command(
    recipe: Annotated[str, Argument(help="A built-in recipe (see `evenface list`) or a YAML file.")],
    data: Manifests,
    out: Annotated[Path, Option(help="The run's folder.")],
    overrides: Overrides = None,
    plugins: Plugins = None,
    device: Device = None,
    face_model: FaceModel = None,
) -> None:
    """Train a detector. The same command resumes a stopped run."""
    print(
        evenface.train(recipe, data, out, overrides or (), plugins=plugins or (), device=device, face_model=face_model)
    )
