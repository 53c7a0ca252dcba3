from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenface.cli.options import Cluster, FaceModel, Frames


def command(
    source: Annotated[
        Path, Argument(help="A downloaded dataset, a folder with real/ and fake/, or a manifest.")
    ],
    out: Annotated[Path, Argument(help="The folder for the crops and manifest.csv.")],
    frames: Frames = 32,
    face_model: FaceModel = None,
    workers: Annotated[int | None, Option(min=1, help="Processes to use. [default: one a core]")] = None,
    cluster: Cluster = None,
) -> None:
    """Turn a dataset into aligned face crops and a manifest. The same command resumes."""
    from evenface.api.prepare import prepare

    done = prepare(source, out, frames=frames, face_model=face_model, workers=workers, cluster=cluster)
    print(f"{done.faces:,} faces in {done.manifest}; {done.skipped:,} files skipped")
