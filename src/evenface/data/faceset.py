"""The face crops behind a manifest's rows, whether or not it was prepared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenface.data.crops import read_crop, read_mask
from evenface.data.manifest import PREPARED_COLUMNS, absolute_paths, is_prepared
from evenface.support.errors import EvenfaceError
from evenface.support.files import PathLike, cache_folder

__all__ = ["FaceSet", "load_faces", "read_crop", "read_mask"]

COLUMN_TYPES = dict.fromkeys(("frame", "face", "faces", "face_size"), pa.int64()) | {"aligned": pa.bool_()}


@dataclass(frozen=True)
class FaceSet:
    table: pd.DataFrame
    """One row for each crop: the manifest's columns with `path` now the crop, and the prepared columns."""
    skipped: pd.DataFrame
    """The rows that gave no crop, with a `reason`."""
    points: NDArray[np.float32]
    """N×5×2, in the crop."""

    def __len__(self) -> int:
        return len(self.table)


def load_faces(rows: pd.DataFrame, *, face_model: PathLike | None = None, frames: int = 32) -> FaceSet:
    """The crops of `rows`, in their order. Unprepared rows are prepared into the cache; no other file is opened."""
    rows = rows.reset_index(drop=True)
    prepared = is_prepared(rows)
    raw = rows[~prepared].drop(columns=[name for name in PREPARED_COLUMNS if name != "frame"], errors="ignore")
    table = rows[prepared].reindex(columns=list(dict.fromkeys([*rows, *PREPARED_COLUMNS])), fill_value="")
    skipped = raw.iloc[:0].assign(reason="")
    if len(raw):
        from evenface.data.preparing.rows import Cutting, prepare_rows

        folder = cache_folder().absolute() / "faces"
        made, skipped = prepare_rows(raw, folder, Cutting(frames, face_model))
        made = made.astype(dict.fromkeys(("path", *PREPARED_COLUMNS), str))
        made = made.assign(**{name: absolute_paths(made[name], folder) for name in ("path", "mask")})
        table = pd.concat([table, made]).sort_index(kind="stable") if len(table) else made
    table = table.reset_index(drop=True)
    try:
        typed = {name: np.asarray(_arrow(table[name]).cast(kind)) for name, kind in COLUMN_TYPES.items()}
        numbers = pc.list_flatten(pc.split_pattern(_arrow(table["points"]), " ")).cast(pa.float32())
        points = np.array(numbers).reshape(len(table), 5, 2)
    except ValueError as error:
        raise EvenfaceError(
            f"A column that `evenface prepare` wrote has been changed ({error}). Run it again to restore the manifest."
        ) from None
    return FaceSet(table.assign(**typed), skipped.reset_index(drop=True), points)


def _arrow(column: pd.Series) -> pa.Array:
    return pa.array(column.astype("string"), pa.large_string())
