"""From a manifest's rows to rows of crops. `prepare` and unprepared manifests both come this way."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from evenface.data.archives import Member, MemberReader
from evenface.data.manifest import PREPARED_COLUMNS
from evenface.data.preparing.cutting import Cut, Job, cut_faces, video_length
from evenface.data.preparing.pairing import pair_jobs
from evenface.data.preparing.store import Store, open_store
from evenface.support.errors import UsageError
from evenface.support.files import PathLike
from evenface.support.pool import ordered_map
from evenface.support.progress import Progress, say, track

T = TypeVar("T")
R = TypeVar("R")

FORMAT = 1
"""Changes whenever the same file would give other crops."""
FAILURES = ("unreadable", "too_large")


@dataclass(frozen=True)
class Cutting:
    """How to cut, and where to do the work."""

    frames: int = 32
    face_model: PathLike | None = None
    workers: int | None = None
    cluster: str | None = None
    members: Mapping[str, Member] = field(default_factory=dict)
    """Where to read paths that lead into an archive."""
    pair_across_splits: bool = False
    """Off for manifests, whose splits are also cut one at a time and must come out the same."""

    def __post_init__(self) -> None:
        if self.frames < 1 or (self.workers is not None and self.workers < 1):
            raise UsageError("The numbers of frames and of workers must be at least 1.")

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
        # Threads suffice: each decodes in a process of its own, which a stall or a crash can't take further.
        return ordered_map(function, items, workers=self.workers, cluster=self.cluster)


def prepare_rows(rows: pd.DataFrame, folder: Path, cutting: Cutting) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The crops' rows, with paths relative to `folder`, and the skipped rows. Both keep the index of `rows`."""
    with open_store(folder) as store:
        lengths = partial(_lengths, store, cutting)
        jobs = pair_jobs(rows, _jobs(rows, cutting), lengths, across_splits=cutting.pair_across_splits)
        by_job = _cut_all(store, cutting, jobs)
    cuts = [by_job[job] for job in jobs]
    if partly := [job.path for job, cut in by_job.items() if cut.faces and cut.reason]:
        say(f"Files used only in part: {len(partly):,}, such as {partly[0]}.")

    counts = np.array([len(cut.faces) for cut in cuts], int)
    table = rows.iloc[np.repeat(np.arange(len(rows)), counts)]
    faces = pd.DataFrame([face for cut in cuts for face in cut.faces], columns=["path", *PREPARED_COLUMNS])
    faces["file"] = table["path"].array
    if "frame" in table:  # a picture that the manifest says is a video's frame
        given = table["frame"].to_numpy()
        faces["frame"] = np.where(given == "", faces["frame"], given).astype(int)
    table = table.drop(columns="frame", errors="ignore").assign(**{name: faces[name].array for name in faces})
    skipped = rows[counts == 0].assign(reason=[f"{cut.status}: {cut.reason}" for cut in cuts if not cut.faces])
    return table, skipped.astype({"reason": str})


def _jobs(rows: pd.DataFrame, cutting: Cutting) -> list[Job]:
    model = str(Path(cutting.face_model).resolve()) if cutting.face_model else None
    columns = rows.reindex(columns=["path", "frame", "mask_path", "cropped"], fill_value="")
    return [
        Job(
            _as_on_disk(path),
            cutting.frames,
            (int(frame),) if frame else None,
            _as_on_disk(mask),
            cropped=bool(cropped),
            face_model=model,
        )
        for path, frame, mask, cropped in columns.itertuples(index=False)
    ]


def _as_on_disk(path: str) -> str:
    """macOS writes an accent as a character of its own, and other systems take that for a different name."""
    if path.isascii():
        return path
    spellings = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return next(filter(os.path.exists, spellings), path)


def _lengths(store: Store, cutting: Cutting, paths: list[str]) -> dict[str, int]:
    keys = {path: _key("length", [path]) for path in paths}
    lengths = {path: store.recall(key) for path, key in keys.items()}
    if waiting := [path for path, length in lengths.items() if not length]:
        counted = track(cutting.map(video_length, waiting), "Counting frames", len(waiting))
        for path, length in zip(waiting, counted, strict=True):
            store.remember(keys[path], length)
            lengths[path] = length
    return lengths


def _cut_all(store: Store, cutting: Cutting, jobs: list[Job]) -> dict[Job, Cut]:
    members = cutting.members
    keys = {
        job: _key(vars(job), [members[job.path].archive if job.path in members else job.path, job.mask])
        for job in track(jobs, "Checking files", len(jobs))
    }
    cuts = {job: cut for job, key in keys.items() if (cut := _recall(store, key))}
    # A compressed archive can only be read from front to back.
    waiting = sorted((job for job in keys if job not in cuts), key=lambda job: members.get(job.path, ()))
    if not waiting:
        return cuts
    with MemberReader() as archives, Progress("Preparing", len(keys), len(cuts)) as progress:
        loaded = (replace(j, content=archives.read(members[j.path])) if j.path in members else j for j in waiting)
        with closing(cutting.map(cut_faces, loaded)) as results:
            for job, cut in zip(waiting, results, strict=True):
                for face in cut.faces:
                    face["path"] = store.add_picture("crops", face["path"])
                    face["mask"] = store.add_picture("masks", face["mask"]) if face["mask"] else ""
                if cut.status not in FAILURES:  # a failure may be the machine's, so the next run tries again
                    store.remember(keys[job], vars(cut))
                cuts[job] = cut
                progress.advance()
    return cuts


def _key(work: object, files: list[str]) -> str:
    """Changes if the work does, or a file that it reads."""
    return hashlib.sha256(json.dumps([FORMAT, work, *map(_stamp, files)]).encode()).hexdigest()


def _stamp(path: str) -> tuple[str, int, int] | None:
    try:
        found = os.stat(path)  # noqa: PTH116 (to pathlib, "" is the working folder)
    except (OSError, ValueError):
        return None
    return path, found.st_size, found.st_mtime_ns


def _recall(store: Store, key: str) -> Cut | None:
    if not (saved := store.recall(key)):
        return None
    pictures = (face[column] for face in saved["faces"] for column in ("path", "mask") if face[column])
    return Cut(**saved) if all(map(store.has_picture, pictures)) else None
