"""Which group each face is in. Groups come from the user's columns: nothing is guessed from a picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evenface.data.manifest import group_columns
from evenface.support.errors import UsageError, unknown

ALWAYS = ("dataset", "method")
IDS = ("video", "source", "identity")
UNKNOWN = "(not given)"
MOST_GROUPS = 1000
MOST_GROUPS_UNASKED = 20


@dataclass(frozen=True)
class Grouping:
    names: list[str]
    of_faces: NDArray[np.intp]
    """For each face, the place of its group in `names`."""
    skipped: NDArray[np.intp]
    """For each group, how many of its files were skipped."""

    def take(self, rows: NDArray) -> "Grouping":
        return replace(self, of_faces=self.of_faces[rows])

    def members(self) -> Iterator[tuple[str, NDArray[np.intp], int]]:
        """Each group's name, rows and number of skipped files."""
        ends = np.bincount(self.of_faces, minlength=len(self.names)).cumsum()
        rows = np.split(np.argsort(self.of_faces, kind="stable"), ends[:-1])
        return zip(self.names, rows, self.skipped.tolist(), strict=True)


def groupings(table: pd.DataFrame, skipped: pd.DataFrame, by: Sequence[str] | None) -> dict[str, Grouping]:
    """Dataset and method, then each column asked for, then their intersections."""
    rows = pd.concat([table, skipped], ignore_index=True) if len(skipped) else table
    asked = [_columns(request, rows) for request in by or ()]
    singles = list(dict.fromkeys(column for request in asked for column in request))
    unasked = [(column,) for column in ALWAYS if (rows[column] != "").any()]
    if by is None:
        unasked += [(c,) for c in sorted(group_columns(table)) if 1 < rows[c].nunique() <= MOST_GROUPS_UNASKED]
    required = [*((column,) for column in singles), *asked]
    pairs = combinations([request[0] for request in asked if len(request) == 1], 2)

    found: dict[str, Grouping] = {}
    covered = set()
    for columns in (*unasked, *required, *pairs):
        if frozenset(columns) in covered:
            continue
        covered.add(frozenset(columns))
        numbers, names = pd.factorize(_group_names(rows, columns), sort=True)
        if len(names) <= MOST_GROUPS:
            lost = np.bincount(numbers[len(table) :], minlength=len(names))
            found["+".join(columns)] = Grouping(list(names), numbers[: len(table)], lost)
        elif columns in required:
            raise UsageError(f"--by {'+'.join(columns)} makes {len(names):,} groups; the limit is {MOST_GROUPS:,}.")
    return found


def _columns(request: str, rows: pd.DataFrame) -> tuple[str, ...]:
    name = request.strip().lower()
    columns = [name] if name in rows else [part.strip() for part in name.replace(",", "+").split("+")]
    for column in columns:
        if column not in rows:
            raise unknown("column", column, {*group_columns(rows), *ALWAYS, *IDS})
    return tuple(dict.fromkeys(columns))


def _group_names(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    parts = [_one_spelling(rows[column].astype(str).fillna(""), column) for column in columns]
    names, blank = parts[0], parts[0] == ""
    for part in parts[1:]:
        names, blank = names + " / " + part, blank | (part == "")
    return names.mask(blank, UNKNOWN)


def _one_spelling(values: pd.Series, column: str) -> pd.Series:
    """`Female` and `female` are one group, named by the commoner spelling. In an id, case matters."""
    if column in IDS:
        return values
    spellings = values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    commonest: dict[str, str] = {}
    names = {text: commonest.setdefault(normalize("NFKC", text).casefold().rstrip("."), text) for text in spellings}
    return values if len(commonest) == len(names) else values.map(names)
