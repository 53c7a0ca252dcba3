"""A table of faces as the integer labels of a batch, and whether it can supply what the methods need."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenface.data.batch import Needs
from evenface.support.errors import UsageError

GENERATORS = (
    r"(?<!fs)gan(?:\b|\d|_)|diffusion|(?:\b|_)sd(?:xl|[-_ ]?\d)|flux|dall|midjourney|imagen\b|palette|generated"
)
"""Method or dataset names that mean a wholly generated face, for manifests without a `kind` column."""


@dataclass(frozen=True)
class Labels:
    """One entry per face."""

    columns: dict[str, NDArray[np.int64]]
    """By their names in `Batch`."""
    method_names: tuple[str, ...]
    frames: NDArray[np.int64]
    """Equal for the same frame number at the same compression."""

    @classmethod
    def of(cls, table: pd.DataFrame, needs: Needs) -> "Labels":
        fake = table["label"].to_numpy() == 1
        codes, names = pd.factorize(table["method"][fake], sort=True)
        methods = np.zeros(len(table), np.int64)
        methods[fake] = codes + 1
        datasets = pd.factorize(table["dataset"], sort=True)[0]
        groups = table.groupby(list(needs.groups)).ngroup() if needs.groups else np.zeros(len(table))
        columns = {
            "labels": fake,
            "kinds": fake * (1 + _generated(table)),
            "methods": methods,
            "groups": groups,
            "datasets": datasets,
            "sources": _sources(table),
        }
        return cls(
            {name: np.asarray(values, np.int64) for name, values in columns.items()},
            tuple(name or "fake" for name in names) or ("fake",),
            table.groupby([name for name in ("frame", "compression") if name in table]).ngroup().to_numpy(),
        )


def combine_needs(needs: Mapping[str, Needs]) -> Needs:
    each = needs.values()
    if len(groups := {need.groups for need in each if need.groups}) > 1:
        raise UsageError(f"{' and '.join(n for n in needs if needs[n].groups)} must use the same group columns.")
    pairs = {need.pairs for need in each}
    return Needs(
        pairs="source" if "source" in pairs else "random" if "random" in pairs else None,
        views=any(need.views for need in each),
        methods=max(need.methods for need in each),
        groups=next(iter(groups), ()),
        masks=any(need.masks for need in each),
        pseudo_fakes=next((need.pseudo_fakes for need in each if need.pseudo_fakes), None),
    )


def check_needs(rows: pd.DataFrame, needs: Mapping[str, Needs]) -> None:
    """Refuse training rows that can't give each method its batches."""
    fakes = rows[rows["label"] == 1]
    made = combine_needs(needs).pseudo_fakes
    if len(fakes) == len(rows):
        raise UsageError("The training data has no genuine faces.")
    if fakes.empty and not made:
        raise UsageError("The training data has no forged faces. Add some, or make them with addons.pseudo-fakes=true.")
    methods = set(fakes["method"].unique()) - {""} | {name for name, _ in (made.weights if made else ())}
    for name, need in needs.items():
        if absent := [column for column in need.groups if column not in rows or (rows[column] == "").all()]:
            raise UsageError(
                f"{name} needs group labels in the manifest's column {absent[0]!r}, which is missing or empty. "
                "Add it, or name other columns in that method's `groups` setting."
            )
        if len(methods) < need.methods:
            raise UsageError(
                f"{name} needs at least {need.methods} forgery method(s) named in the manifest's `method` "
                f"column, and the training rows have {len(methods)}."
            )
        if need.pairs == "source" and not made:
            sources, fake = _sources(rows), rows["label"].to_numpy() == 1
            if not np.isin(sources[fake], sources[~fake]).any():
                raise UsageError(
                    f"{name} pairs each fake with its original, but no fake's `source` names a genuine row's `video`."
                )


def _sources(table: pd.DataFrame) -> NDArray[np.int64]:
    """One number for a video and its fakes; else for a person; else for a file."""
    name = table["source"]
    for column in ("video", "identity", "file" if "file" in table else "path"):
        name = name.mask(name == "", table[column])
    return pd.factorize(name)[0]


def _generated(table: pd.DataFrame) -> NDArray[np.bool_]:
    def matches(column: str, pattern: str) -> NDArray[np.bool_]:
        codes, names = pd.factorize(table[column])
        return np.asarray(names.str.contains(pattern, case=False), bool)[codes]

    guessed = matches("method", GENERATORS) | matches("dataset", GENERATORS)
    if "kind" not in table:
        return guessed
    return matches("kind", "^generated$") | (guessed & ~matches("kind", "^altered$"))
