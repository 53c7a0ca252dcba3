"""Which faces go into a batch. It follows from the batch's number alone, so a resumed run sees the same data."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from evenface.data.batch import Needs
from evenface.data.labels import Labels

Rows = NDArray[np.int64]
DONOR_CANDIDATES = 32


@dataclass(frozen=True)
class Pick:
    """One image of a batch."""

    row: int
    seed: int
    """For its augmentation. The halves of a pair share it."""
    maker: str | None = None
    """With a maker, the image is one half of a pseudo-fake pair made from `row`."""
    donor: int = 0
    fake: bool = False


@dataclass
class Shuffled:
    """An endless sequence that holds each row once per epoch."""

    rows: Rows
    seed: tuple[int, ...]
    _epoch: int = -1
    _order: Rows = field(default_factory=lambda: np.empty(0, np.int64))

    def __getitem__(self, position: int) -> int:
        epoch, place = divmod(position, len(self.rows))
        if epoch != self._epoch:
            self._epoch, self._order = (
                epoch,
                np.random.default_rng([*self.seed, epoch]).permutation(self.rows),
            )
        return int(self._order[place])


class Sampler:
    def __init__(self, labels: Labels, points: NDArray, needs: Needs, size: int, balance: bool, seed: int) -> None:
        self.labels, self.points, self.needs, self.size, self.seed = labels, points, needs, size, seed
        self.paired = bool(needs.pairs or needs.pseudo_fakes)
        self.balanced = balance or self.paired
        fake, sources = labels.columns["labels"] == 1, labels.columns["sources"]
        reals, fakes = np.flatnonzero(~fake), np.flatnonzero(fake)
        if needs.pairs == "source":
            fakes = fakes[np.isin(sources[fakes], sources[reals])]
            self._by_source = reals[np.argsort(sources[reals], kind="stable")]
            self._sorted_sources = sources[self._by_source]
        self.everything = Shuffled(np.arange(len(fake)), (seed, 0))
        self.reals, self.fakes = Shuffled(reals, (seed, 1)), Shuffled(fakes, (seed, 2))
        datasets = labels.columns["datasets"][reals]
        self._reals_by_dataset = [reals[datasets == dataset] for dataset in np.unique(datasets)]

    @property
    def batches_per_epoch(self) -> float:
        if not self.paired:
            return len(self.everything.rows) / self.size
        return len((self.reals if self.needs.pseudo_fakes else self.fakes).rows) / (self.size // 2)

    def __getitem__(self, number: int) -> list[Pick]:
        rng = np.random.default_rng([self.seed, 3, number])
        if not self.balanced:
            return [Pick(self.everything[number * self.size + i], _seed(rng)) for i in range(self.size)]
        half = self.size // 2
        pairs = [self._pair(number * half + i, rng) for i in range(half)]
        spare = [] if self.paired or self.size % 2 == 0 else [Pick(self.everything[number], _seed(rng))]
        return [real for real, _ in pairs] + [fake for _, fake in pairs] + spare

    def _pair(self, position: int, rng: Generator) -> tuple[Pick, Pick]:
        seed, made = _seed(rng), self.needs.pseudo_fakes
        if made:
            # Spread evenly, so that every few batches hold the same mix.
            listed_share = 1 - made.share if len(self.fakes.rows) else 0
            listed_before = int(position * listed_share)
            if int((position + 1) * listed_share) == listed_before:
                return self.made_pair(self.reals[position - listed_before], rng)
            position = listed_before
        fake = self.fakes[position]
        if self.needs.pairs == "source":
            return Pick(self._original(fake, rng), seed), Pick(fake, seed)
        if made:
            # From every dataset alike, or the look of the largest one would come to mean "genuine".
            real = rng.choice(self._reals_by_dataset[rng.integers(len(self._reals_by_dataset))])
            return Pick(int(real), seed), Pick(fake, seed)
        return Pick(self.reals[position], _seed(rng)), Pick(fake, seed)

    def made_pair(self, row: int, rng: Generator) -> tuple[Pick, Pick]:
        assert self.needs.pseudo_fakes
        names, weights = zip(*self.needs.pseudo_fakes.weights, strict=True)
        maker, seed = names[rng.choice(len(names), p=np.divide(weights, sum(weights)))], _seed(rng)
        candidates = rng.choice(self.reals.rows, DONOR_CANDIDATES)
        sources = self.labels.columns["sources"]
        pose_gaps = np.abs(self.points[candidates] - self.points[row]).sum((1, 2))
        donor = int(candidates[np.argmin(np.where(sources[candidates] == sources[row], np.inf, pose_gaps))])
        return Pick(row, seed, maker, donor), Pick(row, seed, maker, donor, fake=True)

    def _original(self, fake: int, rng: Generator) -> int:
        source = self.labels.columns["sources"][fake]
        start, stop = np.searchsorted(self._sorted_sources, [source, source + 1])
        frames = self._by_source[start:stop]
        same_frame = frames[self.labels.frames[frames] == self.labels.frames[fake]]
        return int(rng.choice(same_frame if len(same_frame) else frames))


def _seed(rng: Generator) -> int:
    return int(rng.integers(2**62))
