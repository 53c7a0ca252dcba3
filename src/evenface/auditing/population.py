"""The faces under audit: which rows, in what order, and which of them belong together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenface.auditing.grouping import Grouping, groupings
from evenface.auditing.scored import Scored
from evenface.data.manifest import SPLITS
from evenface.data.splits import units
from evenface.support.errors import EvenfaceError, unknown

# Datasets reuse a video's name across forgery methods and compression levels.
VIDEO_KEY = ("dataset", "method", "compression", "video", "label")


def choose_split(rows: pd.DataFrame, split: str | None) -> tuple[NDArray[np.bool_], str]:
    """Which rows are of `split`, and its name. By default the test rows, or all rows if there are none."""
    present = set(rows["split"].unique()) - {""}
    name = SPLITS.get(split.lower(), split.lower()) if split else "test" if "test" in present else "all"
    if name not in (known := present | {"all"}):
        raise unknown("split", name, known)
    return (rows["split"] == name).to_numpy() | (name == "all"), name


def numbered(table: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.intp]:
    """A number for each combination of values in those of `columns` that the table has."""
    return table.groupby([c for c in columns if c in table], sort=False, dropna=False).ngroup().to_numpy()


@dataclass(frozen=True)
class Population:
    table: pd.DataFrame
    """One row per face."""
    skipped: pd.DataFrame
    """One row per file without a score, with its `reason`."""
    units: NDArray[np.intp]
    """Faces of one video, source or person share a number."""
    groupings: dict[str, Grouping]

    @cached_property
    def fake(self) -> NDArray[np.bool_]:
        return self.table["label"].to_numpy() == 1

    @cached_property
    def videos(self) -> NDArray[np.intp]:
        """A number for each video, and -1 for a face from none."""
        return np.where(self.table["video"] == "", -1, numbered(self.table, VIDEO_KEY))

    @cached_property
    def files(self) -> NDArray[np.intp]:
        """A number for each video and each photo."""
        return np.where(self.videos < 0, -1 - np.arange(len(self.table)), self.videos)

    def file_name(self, row: int) -> str:
        """Where a face came from."""
        face = self.table.iloc[row]
        return face.get("file") or face.get("path") or face["video"]


def arrange(
    table: pd.DataFrame, skipped: pd.DataFrame, detectors: Sequence[Scored], by: Sequence[str] | None
) -> tuple[Population, list[Scored]]:
    """Faces and scores in an order set by their content, so that no random draw follows the rows'."""
    if table.empty:
        cause = (
            f" All {len(skipped):,} files were skipped, the first as: {skipped['reason'].iloc[0]}"
            if len(skipped)
            else ""
        )
        raise EvenfaceError(f"There is no face to evaluate.{cause}")
    table = _with_video_names(table.reset_index(drop=True))
    grouped = groupings(table, skipped, by)
    keys = [
        *(pd.factorize(table[c], sort=True)[0] for c in ("hash", "label") if c in table),
        *(detector.values for detector in detectors if "hash" not in table),
        *(
            pd.factorize(table[c].astype(str), sort=True)[0]
            for c in ("frame", "dataset", "video", "source", "identity")
            if c in table
        ),
        *(grouping.of_faces for grouping in grouped.values()),
        *(detector.values for detector in detectors if "hash" in table),
    ]
    order = np.lexsort(keys[::-1])
    table = table.iloc[order].reset_index(drop=True)
    grouped = {name: grouping.take(order) for name, grouping in grouped.items()}
    population = Population(table, skipped, units(_without_frame_names(table)), grouped)
    return population, [detector.take(order) for detector in detectors]


def _with_video_names(table: pd.DataFrame) -> pd.DataFrame:
    """Several frames of one file are a video, whether or not a column says so."""
    if "frame" not in table:
        return table
    origin = table.get("file", table["path"])
    unnamed = (table["video"] == "") & origin.duplicated(keep=False)
    return table.assign(video=table["video"].mask(unnamed, origin))


def _without_frame_names(table: pd.DataFrame) -> pd.DataFrame:
    """A name such as 000.png recurs in every video, and must not join them into one unit."""
    return table.assign(**{c: table[c].mask(table["video"] != "", "") for c in ("path", "file") if c in table})
