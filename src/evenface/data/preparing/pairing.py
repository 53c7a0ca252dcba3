"""A genuine video and its fakes are cut at the same frames, and show the same person."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from evenface.data.preparing.cutting import Job
from evenface.media.base import spread
from evenface.media.files import PICTURE_SUFFIXES


def pair_jobs(
    rows: pd.DataFrame, jobs: list[Job], lengths_of: Callable[[list[str]], dict[str, int]], *, across_splits: bool
) -> list[Job]:
    """`jobs`, one for each row, with each family's frames spread over the length that all of its videos have."""
    source = rows["source"].mask((rows["source"] == "") & (rows["label"] == 0), rows["video"])
    is_video = [
        not job.cropped and job.frame_numbers is None and PurePath(job.path).suffix.lower() not in PICTURE_SUFFIXES
        for job in jobs
    ]
    places = np.flatnonzero((source != "").to_numpy() & is_video)
    keys = rows.assign(source=source).iloc[places]
    fake = rows["label"].to_numpy() == 1
    grouped = keys.groupby(["dataset", "source"] if across_splits else ["dataset", "source", "split"]).indices
    families = [family for group in grouped.values() if len(set(fake[family := places[group]])) == 2]
    lengths = lengths_of([jobs[place].path for family in families for place in family])
    jobs = list(jobs)
    for family in families:
        members = [jobs[place] for place in family]
        # A stub of a video must not cost the others their frames. It gets those that it has.
        frames, counts = members[0].frames, [lengths[job.path] for job in members]
        shortest = min((count for count in counts if count >= frames), default=max(counts))
        guide = min((job.mask for job in members if job.mask), default="")
        for place, job in zip(family, members, strict=True):
            borrowed = {} if job.mask or not guide else {"mask": guide, "mask_is_own": False}
            jobs[place] = replace(job, frame_numbers=tuple(spread(shortest, frames)) or None, **borrowed)
    return jobs
