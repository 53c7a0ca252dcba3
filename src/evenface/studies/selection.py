"""The manifest rows behind the sets that a study trains and tests on."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from evenface.data.manifest import is_prepared
from evenface.data.splits import with_validation
from evenface.studies.definition import GENUINE_ONLY, OTHERS, Study, Subset, Table
from evenface.support.errors import unknown


class Missing(Exception):
    """The data can't fill a cell. The message says why."""


@dataclass(frozen=True, eq=False)
class Selection:
    name: str
    rows: pd.DataFrame
    origin: str
    """The dataset, compression and split, in words."""
    differs: tuple[str, ...] = ()
    """How it departs from what the study asks for."""

    @cached_property
    def digest(self) -> str:
        """Of what the rows hold, wherever prepared files now lie."""
        rows, raw = self.rows, ~is_prepared(self.rows)
        rows = rows.assign(path=rows.get("hash", rows["path"]).mask(raw, rows["path"][raw].map(_stamped)))
        # A column that only another manifest fills must not make this a new set.
        kept = sorted(name for name in rows if name not in ("file", "mask") and (rows[name] != "").any())
        return hashlib.sha256(pd.util.hash_pandas_object(rows[kept], index=False).to_numpy().tobytes()).hexdigest()[:12]

    def __str__(self) -> str:
        fakes = int(self.rows["label"].sum())
        return f"{self.name} ({self.origin}: {len(self.rows) - fakes:,} genuine, {fakes:,} forged)"


def _stamped(path: str) -> str:
    """A path with what tells that its file has changed."""
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        return f"{path} {status.st_size} {status.st_mtime_ns}"
    return path


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()) or name


class Data:
    def __init__(self, rows: pd.DataFrame, study: Study, stand_ins: Mapping[str, str]) -> None:
        self.study = study
        self.datasets = {str(name): part for name, part in rows.groupby("dataset", sort=False)}
        self.stand_ins = {_plain(wanted): given for wanted, given in stand_ins.items()}
        if absent := [name for name in stand_ins.values() if name not in self.datasets]:
            raise unknown("dataset", absent[0], self.datasets)
        self._selections: dict[tuple[str, str], Selection] = {}

    def columns(self, table: Table) -> list[str]:
        """A table's `test`, with its two wildcards replaced by the datasets that it doesn't name."""
        named, wanted = table.named_columns, table.test
        taken = {self._dataset(self._subset(name)) for name in named + table.train}
        further = {name: OTHERS if rows["label"].any() else GENUINE_ONLY for name, rows in self.datasets.items()}
        return named + sorted(name for name, kind in further.items() if kind in wanted and name not in taken)

    def training(self, name: str) -> Selection:
        return self._select(name, "train")

    def testing(self, name: str, trained: str | None) -> Selection:
        same = trained is not None and self._dataset(self._subset(name)) == self._dataset(self._subset(trained))
        return self._select(name, "held out" if same else "test")

    def whole(self, name: str) -> Selection:
        return self._select(name, "all")

    def _subset(self, name: str) -> Subset:
        return self.study.sets.get(name) or Subset(dataset=name)

    def _spellings(self, name: str) -> list[str]:
        return [_plain(spelling) for spelling in (name, *self.study.spellings.get(name, ()))]

    def _dataset(self, subset: Subset) -> str | None:
        spellings = self._spellings(subset.dataset)
        if given := next((self.stand_ins[s] for s in spellings if s in self.stand_ins), None):
            return given
        if subset.dataset in self.datasets:
            return subset.dataset
        named = [name for spelling in spellings for name in self.datasets if _plain(name) == spelling]
        # A dataset under a name of the user's own is known by its forgery methods.
        by_methods = (name for name, rows in self.datasets.items() if subset.methods and self._methods(subset, rows))
        return named[0] if named else next(by_methods, None)

    def _methods(self, subset: Subset, rows: pd.DataFrame) -> list[str]:
        """The subset's methods as these rows spell them, or none if one is absent."""
        present = rows["method"][rows["label"] == 1].unique()
        found = [[name for name in present if _plain(name) in self._spellings(method)] for method in subset.methods]
        return [name for names in found for name in names] if all(found) else []

    def _select(self, name: str, use: str) -> Selection:
        if (name, use) not in self._selections:
            self._selections[name, use] = self._selection(name, use)
        return self._selections[name, use]

    def _selection(self, name: str, use: str) -> Selection:
        subset = self._subset(name)
        if (dataset := self._dataset(subset)) is None:
            raise Missing(f"No dataset named {subset.dataset} was given.")
        rows, origin, differs = self.datasets[dataset], [dataset], []
        if _plain(dataset) not in self._spellings(subset.dataset):
            differs.append(f"{dataset} stands in for {subset.dataset}")
        if subset.compression:
            levels = rows.get("compression", pd.Series("", rows.index)).str.lower()
            if (level := next((c for c in subset.compression if (levels == c).any()), None)) is None:
                raise Missing(f"{dataset} has no rows at compression {subset.compression[0]}.")
            rows = rows[levels == level]
            origin.append(level or "compression not stated")
            if level != subset.compression[0]:
                differs.append(f"{dataset} is not known to be at {subset.compression[0]}")
        rows, split = _split(rows, use)
        if rows.empty:
            raise Missing(f"{dataset} has no rows to {'train' if use == 'train' else 'test'} on.")
        if subset.methods:
            if not (methods := self._methods(subset, rows)):
                raise Missing(f"{dataset}'s {split} lack a method of these: {', '.join(subset.methods)}.")
            rows = rows[(rows["label"] == 0) | rows["method"].isin(methods)]
        return Selection(name, rows, ", ".join([*origin, split]), tuple(differs))


def _split(rows: pd.DataFrame, use: str) -> tuple[pd.DataFrame, str]:
    test = rows["split"] == "test"
    if use == "all" or (use == "test" and not test.any()):
        return rows, "all rows"
    if test.any():
        return (rows[~test], "train and val rows") if use == "train" else (rows[test], "test rows")
    # With no test rows, the validation rows take their place, and each run holds out new ones.
    rows = with_validation(rows)
    if use == "train":
        return rows[rows["split"] == "train"], "rows not held out"
    return rows[rows["split"] == "val"], "held-out rows, as it has no test split"
