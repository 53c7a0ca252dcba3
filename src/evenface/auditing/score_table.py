"""Tables of per-face scores: another tool's predictions, or those that `evaluate` saved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from evenface.auditing.population import Population
from evenface.auditing.scored import Scale, Scored
from evenface.data.manifest import SPLITS, absolute_paths, with_id_columns
from evenface.data.tables import parse_labels, read_table, write_table
from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike

SCORE_COLUMNS = ("logit", "score", "probability", "prob", "prediction", "pred")
NO_SCORE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
# What `write_scores` adds for each detector. The second one's columns end in _2, and so on.
SAVED_COLUMN = re.compile(r"(logit|threshold|promised_rate|model|model_name)(_\d+)?")
CROP_COLUMNS = ["file", "points", "box", "mask", "mask_path"]


@dataclass(frozen=True)
class ScoreTable:
    rows: pd.DataFrame
    """The standard columns and the groups, without the scores."""
    detectors: list[Scored]
    """Their scores, row by row; NaN where there is none."""
    saved: bool = False
    """Whether `evaluate` wrote it."""

    def take(self, chosen: NDArray) -> "ScoreTable":
        return replace(self, rows=self.rows.iloc[chosen], detectors=[d.take(chosen) for d in self.detectors])

    @property
    def has_score(self) -> NDArray[np.bool_]:
        return np.isfinite(sum(detector.values for detector in self.detectors))

    def skipped(self) -> pd.DataFrame:
        rows = self.rows[~self.has_score]
        return rows.assign(reason=rows["reason"].replace("", "no score") if "reason" in rows else "no score")


def read_score_table(path: PathLike, manifest: pd.DataFrame | None = None, folders: Sequence[Path] = ()) -> ScoreTable:
    """A `manifest`'s rows get their scores by path, which may be relative to any of `folders`."""
    frame = read_table(path, required=("label" if manifest is None else "path",))
    column = next((name for name in SCORE_COLUMNS if name in frame), None)
    if column is None:
        raise EvenfaceError(
            f"{path} has no 'score' or 'logit' column. Its columns are: {', '.join(frame.columns)[:300]}."
        )
    if frame.empty:
        raise EvenfaceError(f"{path} has no rows.")
    if saved := {"logit", "threshold", "promised_rate", "model", "model_name"} <= set(frame):
        endings = [name.removeprefix("promised_rate") for name in frame if re.fullmatch(r"promised_rate(_\d+)?", name)]
        detectors = [_saved_detector(frame, ending, path) for ending in endings]
    else:
        detectors = [_foreign_detector(frame[column], path)]
    frame = frame.drop(columns=[c for c in frame if c in SCORE_COLUMNS or (saved and SAVED_COLUMN.fullmatch(c))])
    if manifest is not None:
        return _joined(ScoreTable(frame, detectors, saved), manifest, [Path(path).parent, *folders], path)
    frame = with_id_columns(frame, dataset="")
    splits = frame["split"].str.lower()
    frame = frame.assign(label=parse_labels(frame["label"], path), split=splits.replace(SPLITS))
    return ScoreTable(frame, detectors, saved)


def write_scores(population: Population, detectors: Sequence[Scored], path: PathLike) -> None:
    """Every face's logits, then the skipped files without any: all that the same audit needs again."""
    faces = population.table.assign(path=population.table["file"])
    for number, detector in enumerate(detectors, 1):
        columns = {
            "logit": detector.values,
            "threshold": np.nan if detector.threshold is None else detector.threshold,
            "promised_rate": detector.promised_rate,
            "model": detector.fingerprint,
            "model_name": detector.name,
        }
        faces = faces.assign(**{name + (f"_{number}" if number > 1 else ""): v for name, v in columns.items()})
    table = pd.concat(
        [faces.astype(dict.fromkeys(faces.select_dtypes([int, bool]), str)), population.skipped.astype(str)],
        ignore_index=True,
    )
    table["label"] = table["label"].map({"0": "real", "1": "fake"})
    first = ["path", "label", "logit"]
    write_table(table[first + [c for c in table if c not in (*first, *CROP_COLUMNS)]], path)


def _numbers(cells: pd.Series, path: PathLike) -> NDArray[np.float64]:
    """Exactly the numbers written, as any spreadsheet writes them; NaN where the cell says there is none."""
    missing = cells.str.lower().isin(NO_SCORE)
    text = cells.mask(missing, "nan").str.replace("−", "-").str.replace(",", ".")
    text = text.str.replace(r"\s*%$", "e-2", regex=True)
    try:
        values = np.array(pa.array(text).cast(pa.float64()))
    except pa.ArrowInvalid:
        values = pd.to_numeric(text, errors="coerce").to_numpy(float)  # less exact, but it says where
    if (wrong := ~missing & ~np.isfinite(values)).any():
        raise EvenfaceError(
            f"{path}, row {wrong.idxmax()}: the {cells.name} {cells[wrong].iloc[0]!r} is not a finite number."
        )
    return values


def _foreign_detector(cells: pd.Series, path: PathLike) -> Scored:
    values = _numbers(cells, path)
    scale: Scale
    if cells.name != "logit" and not ((values < 0) | (values > 1)).any():
        scale, threshold, source = "probability", 0.5, "the default for scores from 0 to 1"
    elif cells.name == "logit" or ((values < 0).any() and (values > 0).any()):
        scale, threshold, source = "logit", 0.0, "the default for logits, and scores of both signs"
    else:
        scale, threshold = "score", None
        source = (
            f"The scores run from {np.nanmin(values):g} to {np.nanmax(values):g}, so they are neither "
            "probabilities nor logits. Give --threshold or --false-alarm-rate."
        )
    return Scored(Path(path).name, values, scale, threshold, source)


def _saved_detector(frame: pd.DataFrame, ending: str, path: PathLike) -> Scored:
    cells = frame.reindex(
        columns=[n + ending for n in ("logit", "threshold", "promised_rate", "model", "model_name")],
        fill_value="",
    )
    logits, *settings = (cells[name] for name in cells)
    distinct = [column[column != ""].drop_duplicates() for column in settings]
    if any(len(column) > 1 for column in distinct[:3]):
        raise EvenfaceError(f"{path} mixes the scores of several models or thresholds in one column.")
    threshold, rate = (next(iter(_numbers(column, path).tolist()), None) for column in distinct[:2])
    fingerprint, name = (next(iter(column), None) for column in distinct[2:])
    source = (
        "The scores were saved without a threshold." if threshold is None else "the threshold saved with the scores"
    )
    return Scored(name or Path(path).name, _numbers(logits, path), "logit", threshold, source, rate, fingerprint)


def _joined(table: ScoreTable, manifest: pd.DataFrame, folders: Sequence[Path], path: PathLike) -> ScoreTable:
    listed = manifest["path"]
    readings = [absolute_paths(table.rows["path"], folder.absolute().resolve()) for folder in folders]
    paths = max(readings, key=lambda reading: reading.isin(listed).sum())
    if not paths.isin(listed).any():
        raise EvenfaceError(f"No path in {path} is in the manifest. Its first is {table.rows['path'].iloc[0]!r}.")
    extra = table.rows.drop(columns=[name for name in table.rows if name in manifest])
    if "frame" not in extra and "frame" not in manifest:
        extra["frame"] = ""  # several scores for one file are frames of it
    rows = manifest.merge(extra.assign(path=paths, _place=np.arange(len(extra))), on="path", how="left")
    places = rows.pop("_place").fillna(-1).to_numpy(int)
    detectors = [replace(d, values=np.where(places < 0, np.nan, d.values[places])) for d in table.detectors]
    return ScoreTable(rows.fillna(""), detectors)
