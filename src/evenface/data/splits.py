"""Which rows belong together, and splitting that keeps them together."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evenface.support.errors import EvenfaceError
from evenface.support.progress import say

VALIDATION_SHARE = 0.1
PEOPLE = ("identity", "donor")
VIDEOS = ("video", "source")


def units(frame: pd.DataFrame) -> NDArray[np.int64]:
    """A number for each row, equal for rows joined by an identity, a source or a video within a dataset.

    Crops of one file are joined too. Units are numbered in order of their first row.
    """
    return _components(frame, [("identity",), VIDEOS, (_file_column(frame),)])


def training_rows(frame: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and validation rows. Without `val` rows, whole units are held out of the training ones."""
    report_leaks(frame)
    train, val = frame[frame["split"].isin(["train", ""])], frame[frame["split"] == "val"]
    if train.empty:
        raise EvenfaceError("The manifest has no rows to train on: every row's split is val or test.")
    if val.empty:
        held = hold_out(train, seed)
        train, val = train[~held], train[held]
    return train, val


def hold_out(frame: pd.DataFrame, seed: int = 0) -> NDArray[np.bool_]:
    unit = units(frame)
    order = np.random.default_rng(seed).permutation(unit.max() + 1)
    return np.isin(unit, order[: max(1, round(VALIDATION_SHARE * len(order)))]) & (len(order) > 1)


def report_leaks(frame: pd.DataFrame) -> None:
    pass


def _file_column(frame: pd.DataFrame) -> str:
    return "file" if "file" in frame else "path"


def _ids(frame: pd.DataFrame, columns: tuple[str, ...]) -> NDArray[np.int64]:
    """A row of codes for each column, equal for equal text within a dataset, and -1 for a blank."""
    text = pd.concat([frame[name] for name in columns], ignore_index=True)
    datasets = np.tile(pd.factorize(frame["dataset"])[0], len(columns)) if "dataset" in frame else 0
    codes = pd.factorize(pd.factorize(text)[0] + datasets * np.int64(len(text)))[0]
    return np.where(text == "", -1, codes).reshape(len(columns), len(frame))


def _components(frame: pd.DataFrame, links: list[tuple[str, ...]]) -> NDArray[np.int64]:
    rows, ids, nodes = [np.empty(0, np.int64)], [np.empty(0, np.int64)], len(frame)
    for columns in links:
        if present := tuple(name for name in columns if name in frame):
            codes = _ids(frame, present)
            rows.append(np.nonzero(codes >= 0)[1])
            ids.append(nodes + codes[codes >= 0])
            nodes += codes.max(initial=-1) + 1
    edges = np.concatenate(rows), np.concatenate(ids)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(nodes, nodes))
    return pd.factorize(connected_components(graph, directed=False)[1][: len(frame)])[0]
