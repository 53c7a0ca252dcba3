"""Which rows belong together, and splitting that keeps them together.

Ids are compared across datasets too: genuine videos and their fakes are often listed as different ones.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evenface.support.errors import UsageError
from evenface.support.progress import say

Link = tuple[str, ...]
"""Columns that hold the same kind of id."""
Mask = NDArray[np.bool_]

VALIDATION_SHARE = 0.1
CROSSING = "crossing"
"""Marks, while splitting, a fake of one side's person with the other side's donor."""
PEOPLE, VIDEOS, FILES = ("identity", "donor"), ("video", "source"), ("original",)
UNIT = [("identity",), VIDEOS, FILES]
# Stricter, but in some datasets these links join nearly everything.
WIDE_UNIT = [PEOPLE, VIDEOS, FILES, ("together",)]


def units(frame: pd.DataFrame) -> NDArray[np.int64]:
    """A number for each row, equal for rows joined by an identity, a source, a video or a file."""
    return _components(_with_originals(frame), UNIT)


def training_rows(frame: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the validation rows, after reporting whatever is in two splits."""
    splits = with_validation(frame, seed)
    report_leaks(splits)
    if left_out := (splits["split"] == "").sum():
        say(f"{left_out:,} rows without a split are left out: they share a person or a video with held-out rows.")
    train, val = (frame[(splits["split"] == split).to_numpy()] for split in ("train", "val"))
    if train.empty:
        raise UsageError("The manifest has no rows to train on: all of them are held out as val or test.")
    if val.empty:
        raise UsageError(
            "The manifest has no val rows, and too few separate people or videos to hold any out. "
            "Add more, or set some rows' split to val."
        )
    return train, val


def with_validation(frame: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """`frame` with `val` rows where it has none, and `train` for rows without a split.

    A row without a split stays so if it shares a person, a video or a file with a held-out row.
    """
    rows = _with_originals(frame).reset_index(drop=True)
    split = rows["split"].copy()
    validated = rows["dataset"][split == "val"].unique()
    pool = (split == "") & ~rows["dataset"].isin(validated) if len(validated) else split.isin(["train", ""])
    if pool.any():
        split[pool] = _hold_out(rows[pool].reset_index(drop=True), seed).array
    if (blank := split == "").any():
        tainted = _shares(rows, split.isin(["val", "test"]).to_numpy(), [PEOPLE, VIDEOS, FILES])
        split[blank & ~tainted] = "train"
    return frame.assign(split=split.mask(split == CROSSING, "").array)


def _hold_out(rows: pd.DataFrame, seed: int) -> pd.Series:
    """The rows' splits, with whole units moved to `val`."""
    fake = rows["label"].to_numpy() == 1
    draws = _draws(rows, seed)

    def has_both_sides(held: Mask, kept: Mask) -> bool:
        return all(len(np.unique(fake[side])) == len(np.unique(fake)) for side in (held, kept))

    held = _pick(rows, _components(rows, WIDE_UNIT), draws)
    if has_both_sides(held, ~held) or not ({"donor", "together"} & set(rows)):
        return rows["split"].mask(held, "val")
    unit = _components(rows, UNIT)
    held = _pick(rows, unit, draws)
    if "donor" in rows and (rows["split"] == "").all() and (swapped := held & (rows["donor"] != "")).any():
        # No official split stands in the way, so fakes that mix the two sides' people can be left out of both.
        # One donor joins the held-out people, so that some fake lies wholly among them.
        donor = rows["donor"][swapped].iloc[np.argmin(draws[swapped])]
        wider = held | np.isin(unit, unit[rows["identity"] == donor])
        crossing = (rows["donor"] != "").to_numpy() & (rows["donor"].isin(rows["identity"][wider]).to_numpy() != wider)
        if has_both_sides(wider & ~crossing, ~wider & ~crossing):
            return rows["split"].mask(wider, "val").mask(crossing, CROSSING)
    return rows["split"].mask(held, "val")


def _pick(rows: pd.DataFrame, unit: NDArray[np.int64], draws: NDArray[np.uint64]) -> Mask:
    """About a tenth of the units: of each dataset's real and fake ones at least one, if it has several, never all."""
    # Hashed again, or a unit of many rows would nearly always draw low.
    draw = pd.util.hash_array(pd.Series(draws).groupby(unit).min().to_numpy()) / 2.0**64
    files = pd.DataFrame({"unit": unit, "kind": pd.factorize(rows["dataset"])[0] * 2 + rows["label"].to_numpy()})
    parts = files[~rows["original"].duplicated().to_numpy()].value_counts(sort=False).reset_index()
    parts["draw"] = draw[parts["unit"]]
    large = parts["unit"][parts["count"] > parts.groupby("kind")["count"].transform("sum") / 2]
    free = parts[~parts["unit"].isin(large)]
    held = np.zeros(len(draw), bool)
    held[free["unit"][free["draw"] < VALIDATION_SHARE]] = True
    for _, kind in free.groupby("kind"):
        if not held[kind["unit"]].any():
            held[kind["unit"][kind["draw"].idxmin()]] = True
    for _, kind in parts.groupby("kind"):
        if held[kind["unit"]].all():
            held[kind["unit"][kind["draw"].idxmax()]] = False
    return held[unit]


def _draws(rows: pd.DataFrame, seed: int) -> NDArray[np.uint64]:
    """A random number that follows from a row's ids alone: not from its place, its crops or the dataset's folder."""
    name = rows["identity"]
    for column in ("source", "video"):
        name = name.mask(name == "", rows[column])
    nameless = name == ""
    name = name.mask(nameless, rows["original"][nameless].str.replace(r"^.*[/\\]([^/\\]*)[/\\]", r"\1/", regex=True))
    return pd.util.hash_array(name.to_numpy(object), hash_key=f"{seed % 2**64:016x}", categorize=False)


def report_leaks(frame: pd.DataFrame) -> None:
    """Say which people, videos and files are in more than one split."""
    rows = _with_originals(frame)
    if "hash" in rows:
        rows["content"] = rows["hash"].mask(rows["hash"] == "", rows["original"])
    for kind, link in (
        ("identities", PEOPLE),
        ("videos", VIDEOS),
        ("files", ("content" if "hash" in rows else "original",)),
    ):
        codes, names = _ids(rows, link)
        seen = {
            split: _marked(codes, (rows["split"] == split).to_numpy(), len(names)) for split in ("train", "val", "test")
        }
        for first, second in (("train", "val"), ("train", "test"), ("val", "test")):
            if not len(both := np.flatnonzero(seen[first] & seen[second])):
                continue
            examples = (
                names[both[:3]] if kind != "files" else rows["original"].iloc[(codes[0] == both[0]).nonzero()[0][:1]]
            )
            say(
                f"Warning: {kind} in both {first} and {second}: {len(both):,}, such as {', '.join(examples)}. "
                f"Figures on {second} may look better than they are."
            )


def _with_originals(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that splitting reads, and `original`: the file that a row is, or that it was cut from."""
    wanted = ("label", "split", "dataset", "hash", "together", *PEOPLE, *VIDEOS)
    original = frame["path"] if "path" in frame else pd.Series("", index=frame.index)
    if "file" in frame:
        original = frame["file"].mask(frame["file"] == "", original)
    return frame[[name for name in wanted if name in frame]].assign(original=original)


def _ids(rows: pd.DataFrame, link: Link) -> tuple[NDArray[np.int64], pd.Index]:
    """For each of the columns a row of codes, -1 for a blank, and the text of each code."""
    columns = [rows[name] for name in link if name in rows]
    text = pd.concat(columns, ignore_index=True) if columns else pd.Series([], dtype=str)
    codes, names = pd.factorize(text.mask(text == ""))
    return codes.reshape(len(columns), len(rows)), names


def _marked(codes: NDArray[np.int64], chosen: Mask, count: int) -> Mask:
    """For each code, whether a chosen row has it. One more entry, always false, answers for -1."""
    marked = np.zeros(count + 1, bool)
    marked[codes[:, chosen]] = True
    marked[-1] = False
    return marked


def _shares(rows: pd.DataFrame, chosen: Mask, links: list[Link]) -> Mask:
    """Whether each row has an id that a chosen row has."""
    ids = (_ids(rows, link) for link in links)
    return np.logical_or.reduce([_marked(codes, chosen, len(names))[codes].any(axis=0) for codes, names in ids])


def _components(rows: pd.DataFrame, links: list[Link]) -> NDArray[np.int64]:
    """Connected components of the graph of rows and their ids, numbered in order of their first row."""
    starts, ends, nodes = [], [], len(rows)
    for link in links:
        codes, names = _ids(rows, link)
        starts.append(np.nonzero(codes >= 0)[1])
        ends.append(nodes + codes[codes >= 0])
        nodes += len(names)
    edges = np.concatenate(starts), np.concatenate(ends)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(nodes, nodes))
    return pd.factorize(connected_components(graph, directed=False)[1][: len(rows)])[0]
