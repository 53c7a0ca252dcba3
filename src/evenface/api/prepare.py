"""`evenface.prepare`: a dataset as it is on disk, turned into aligned crops and a manifest."""

import json
from dataclasses import dataclass
from pathlib import Path

from evenface.data.manifest import read_manifest
from evenface.data.preparing.rows import FORMAT, prepare_rows
from evenface.data.tables import write_table
from evenface.faces.align import CROP_SIDE
from evenface.support.files import PathLike, check_output, exclusive_folder, write_text


@dataclass(frozen=True)
class Prepared:
    manifest: Path
    faces: int
    skipped: int


def prepare(
    source: PathLike,
    out: PathLike,
    *,
    frames: int = 32,
    face_model: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Prepared:
    """Write the aligned crops of `source` and their manifest to the folder `out`. The same call resumes."""
    rows = read_manifest(source)
    check_output(Path(out) / "manifest.csv", [source])
    with exclusive_folder(out) as folder:
        settings = {"format": FORMAT, "crop_side": CROP_SIDE, "frames": frames}
        write_text(folder / "prepare.json", json.dumps(settings, indent=2))
        table, skipped = prepare_rows(
            rows, folder, frames=frames, face_model=face_model, workers=workers, cluster=cluster
        )
        for name, frame in (("skipped.csv", skipped), ("manifest.csv", table)):
            write_table(frame.assign(label=frame["label"].map({0: "real", 1: "fake"})), folder / name)
    return Prepared(folder / "manifest.csv", len(table), len(skipped))
