"""`evenface.prepare`: a dataset as it is on disk, turned into aligned crops and a manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.data.layouts.reading import read_source
from evenface.data.manifest import stacked
from evenface.data.preparing.output import MANIFEST, SKIPPED, check_folder, claim_folder
from evenface.data.preparing.rows import FAILURES, FORMAT, Cutting, prepare_rows
from evenface.data.splits import report_leaks
from evenface.data.tables import write_table
from evenface.faces.align import CROP_SIDE
from evenface.faces.yunet import face_weights
from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike, exclusive_folder, file_sha256


@dataclass(frozen=True, eq=False)
class Prepared:
    """What `prepare` wrote. As a path, it is the manifest."""

    manifest: Path
    counts: pd.DataFrame
    """The number of faces for each split (rows) and label (columns)."""
    files: int
    skipped: pd.DataFrame
    """The files that gave no face, each with a `path` and a `reason`."""

    @property
    def faces(self) -> int:
        return int(self.counts.to_numpy().sum())

    @property
    def failed(self) -> int:
        """How many of the skipped files could not be read."""
        return int(self.skipped["reason"].str.startswith(FAILURES).sum())

    def __fspath__(self) -> str:
        return str(self.manifest)


def prepare(
    source: PathLike,
    out: PathLike,
    *,
    layout: str | None = None,
    compression: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    frames: int = 32,
    align: bool | None = None,
    face_model: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Prepared:
    """Write the aligned crops of a dataset or a manifest to the folder `out`. The same call resumes.

    `compression` and `methods` choose within it. `align=True` searches for the face even in crops made
    elsewhere, and `align=False` takes every picture as a finished crop.
    """
    source, out = Path(source), Path(out)
    if not source.exists():
        raise EvenfaceError(f"{source} does not exist.")
    compression, methods = _names(compression), _names(methods)
    settings = {
        "format": FORMAT,
        "crop_side": CROP_SIDE,
        "source": str(source.resolve()),
        "layout": layout,
        "compression": compression,
        "methods": methods,
        "frames": frames,
        "align": align,
        "face_model": file_sha256(face_model) if face_model and face_weights(face_model) else None,
    }
    check_folder(out, source, settings)
    found = read_source(source, layout=layout, compression=compression, methods=methods, frames=frames, align=align)
    cutting = Cutting(frames, face_model, workers, cluster, found.members, pair_across_splits=not found.is_manifest)
    with exclusive_folder(out):
        check_folder(out, source, settings)  # again: another run may have finished in the meantime
        claim_folder(out, settings)
        table, skipped = (
            rows.assign(label=rows["label"].map({0: "real", 1: "fake"}))
            for rows in prepare_rows(found.rows, out, cutting)
        )
        skipped = stacked([skipped, found.problems])
        write_table(skipped, out / SKIPPED)
        if table.empty:
            path, reason = skipped.loc[0, ["path", "reason"]]
            raise EvenfaceError(f"No file gave a face; {out / SKIPPED} says why. The first is {path} ({reason})")
        write_table(table, out / MANIFEST)
    report_leaks(table)
    counts = table.groupby(["split", "label"]).size().unstack(fill_value=0)
    return Prepared(out / MANIFEST, counts, table["file"].nunique(), skipped)


def _names(given: str | Sequence[str] | None) -> list[str]:
    """Names given as a list, with commas between them, or both."""
    text = given if isinstance(given, str) else ",".join(given or ())
    return sorted({name.strip().lower() for name in text.split(",")} - {""})
