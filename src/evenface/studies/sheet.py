"""A finished table, before it takes any file's form."""

import statistics
from dataclasses import dataclass, field
from itertools import groupby

from evenface.studies.definition import Published

NOTHING, NOT_COMPARABLE = "–", "†"


@dataclass(frozen=True)
class Quantity:
    label: str
    decimals: int = 2
    scale: float = 1
    """From a measured value to the unit that tables and papers print."""


@dataclass(frozen=True)
class Column:
    group: str
    """The test set."""
    key: str
    quantity: Quantity

    def __str__(self) -> str:
        return f"{self.group} {self.quantity.label}".strip()


@dataclass
class Cell:
    values: list[float] = field(default_factory=list)
    """One for each seed, in the column's unit."""
    gap: str = ""
    """Why some or all are absent."""
    published: float | None = None
    comparable: bool = False

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.values) if self.values else None

    @property
    def spread(self) -> float | None:
        return statistics.stdev(self.values) if len(self.values) > 1 else None

    def ours(self, decimals: int) -> str:
        if not self.values:
            return self.gap or NOTHING
        spread = "" if self.spread is None else f" ± {self.spread:.{decimals}f}"
        return f"{self.mean:.{decimals}f}{spread}" + (f" (n={len(self.values)})" if self.gap else "")

    def theirs(self, decimals: int) -> str:
        if self.published is None:
            return ""
        return f"[{self.published:.{decimals}f}{'' if self.comparable else NOT_COMPARABLE}]"


@dataclass
class Sheet:
    name: str
    title: str
    columns: list[Column]
    lines: dict[str, list[Cell]]
    protocol: list[str]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each test set, and how many columns it spans."""
        return [(name, len(list(columns))) for name, columns in groupby(column.group for column in self.columns)]

    def add_published(self, published: Published, groups: list[str], keys: list[str], differs: list[str]) -> None:
        """Put a paper's figures, given for each of `groups` by each of `keys`, beside ours.

        `differs` are this run's own departures. A line that the sheet lacks is one that only the paper has.
        """
        places = published.places(groups, keys)
        for label, values in published.values.items():
            figures = dict(zip(places, values, strict=True))
            cells = self.lines.setdefault(label, [Cell() for _ in self.columns])
            for column, cell in zip(self.columns, cells, strict=True):
                cell.published = figures.get((column.group, column.key))
                cell.comparable = not differs and (not published.differs or column.key in published.comparable)
        self.protocol.append(f"In brackets: {published.source}.")
        if reasons := [*published.differs, *differs]:
            self.protocol.append(f"{NOT_COMPARABLE} Not comparable: {'; '.join(reasons)}.")
