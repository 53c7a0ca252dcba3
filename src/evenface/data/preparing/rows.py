"""From a manifest's rows to rows of crops. `prepare` and unprepared manifests both come this way."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from evenface.data.manifest import PREPARED_COLUMNS
from evenface.data.preparing.cutting import Cut, Job, cut_faces
from evenface.data.preparing.store import Store, open_store
from evenface.support.files import PathLike
from evenface.support.pool import ordered_map
from evenface.support.progress import Progress

FORMAT = 1
"""Changes whenever the same file would give other crops."""
FILE_SECONDS = 900


def prepare_rows(
    rows: pd.DataFrame,
    folder: Path,
    *,
    frames: int,
    face_model: PathLike | None,
    workers: int | None = None,
    cluster: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The crops' rows, with paths relative to `folder`, and the skipped rows. Both keep the index of `rows`."""
    model = str(Path(face_model).resolve()) if face_model else None
    jobs = [Job(path, frames, model) for path in rows["path"]]
    with open_store(folder) as store:
        cuts = {job: _recall(store, job) for job in jobs}
        waiting = [job for job, cut in cuts.items() if cut is None]
        results = ordered_map(
            cut_faces,
            waiting,
            workers=workers,
            cluster=cluster,
            timeout=FILE_SECONDS,
            on_lost=lambda job, cause: Cut("unreadable", f"It could not be read: {cause}."),
        )
        with Progress("Preparing", len(cuts), len(cuts) - len(waiting)) as progress:
            for job, cut in zip(waiting, results, strict=True):
                for face in cut.faces:
                    face["path"] = store.add_picture("crops", face["path"])
                if cut.status in ("ok", "no_face"):
                    store.remember(_key(job), asdict(cut))
                cuts[job] = cut
                progress.advance()
    done = [cuts[job] for job in jobs]
    counts = np.array([len(cut.faces) for cut in done], int)
    faces = pd.DataFrame([face for cut in done for face in cut.faces], columns=["path", *PREPARED_COLUMNS])
    table = rows.iloc[np.repeat(np.arange(len(rows)), counts)]
    faces["file"] = table["path"].to_numpy()
    table = table.assign(**{name: faces[name].array for name in faces})
    failed = [cut for cut in done if not cut.faces]
    skipped = rows[counts == 0].assign(reason=[f"{cut.status}: {cut.reason}" for cut in failed])
    return table, skipped


def _key(job: Job) -> str:
    try:
        stat = Path(job.path).stat()
    except OSError:
        return ""
    return hashlib.sha256(
        json.dumps([FORMAT, asdict(job), stat.st_size, stat.st_mtime_ns]).encode()
    ).hexdigest()


def _recall(store: Store, job: Job) -> Cut | None:
    saved = store.recall(_key(job))
    return Cut(**saved) if saved and all(store.has_picture(face["path"]) for face in saved["faces"]) else None
