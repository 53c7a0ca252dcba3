"""One person's face across a file's frames.

Sampled frames can be a minute apart, and after a cut another person often sits in the same place.
So faces are joined by how they look, and place only decides between look-alikes.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evenface.faces.looks import PASSING_CHANGE, SAME_PERSON, Look, look_of
from evenface.media.watchdog import still_working

_LASTING = 4  # frames
_SAME_PLACE = 0.5  # widths of a face


@dataclass(eq=False)
class Sighting:
    """A face in one frame. `box` (x, y, w, h) and `points` are in the upright frame."""

    frame: int
    time: float | None
    box: tuple[int, int, int, int]
    points: np.ndarray
    confidence: float
    crop: np.ndarray
    crop_points: np.ndarray


@dataclass
class Track:
    sightings: list[Sighting]


@dataclass(eq=False)
class _Seen:
    sighting: Sighting

    @cached_property
    def look(self) -> Look:
        return look_of(self.sighting.crop)


@dataclass(eq=False)
class _Person:
    seen: list[_Seen]
    frames: set[int] = field(default_factory=set)
    area: int = 0
    """Of all boxes together, which makes a person prominent by size and by time in view."""

    def take(self, other: "_Person") -> None:
        self.seen = sorted(self.seen + other.seen, key=lambda seen: seen.sighting.frame)
        self.frames |= other.frames
        self.area += other.area

    def distance(self, face: _Seen) -> float:
        return min(face.look.distance(seen.look) for seen in self.seen)

    def shift(self, face: _Seen) -> float:
        """How far `face` is from where this person was nearest in time, in widths of the face."""
        here = face.sighting
        nearest = min((seen.sighting for seen in self.seen), key=lambda other: abs(other.frame - here.frame))
        return float(np.linalg.norm((here.points - nearest.points).mean(axis=0))) / here.box[2]


class Tracker:
    """Joins sightings frame by frame, holding at most `capacity` crops.

    Past that the longest tracks are thinned, so that everyone stays. Only with more people than
    `capacity` are the least prominent left out, and counted in `left_out`.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._people: list[_Person] = []
        self.left_out = 0

    def add(self, sightings: list[Sighting]) -> None:
        """Add the faces of one frame."""
        arrivals = [_Person([_Seen(s)], {s.frame}, s.box[2] * s.box[3]) for s in sightings]
        links = [link for arrival in arrivals for link in self._links(arrival)]
        joined: dict[_Person, _Person] = {}
        for _, arrival, known in sorted(links, key=lambda link: link[0]):
            # An arrival that resembles two tracks joins them, unless they were ever in view together.
            if known not in joined and arrival.frames.isdisjoint(known.frames):
                joined[known] = arrival
                arrival.take(known)
        everyone = [person for person in self._people if person not in joined] + arrivals
        everyone.sort(key=lambda person: -person.area)
        self.left_out += max(0, len(everyone) - self._capacity)
        self._people = everyone[: self._capacity]
        self._thin()

    def tracks(self, *, glimpse_confidence: float = 0) -> list[Track]:
        """The most prominent first, without faces seen only once and with less than `glimpse_confidence`."""
        self._return_strays()
        return [
            Track([seen.sighting for seen in person.seen])
            for person in self._people
            if len(person.frames) > 1 or person.seen[0].sighting.confidence >= glimpse_confidence
        ]

    def _return_strays(self) -> None:
        """Give a lone, rather different sighting to the track that has a gap just then and just there."""
        lasting = [person for person in self._people if len(person.frames) >= _LASTING]
        for stray in [person for person in self._people if len(person.frames) == 1]:
            [face] = stray.seen
            for person in lasting:
                if (
                    face.sighting.frame not in person.frames
                    and person.shift(face) < _SAME_PLACE
                    and person.distance(face) < PASSING_CHANGE
                ):
                    person.take(stray)
                    self._people.remove(stray)
                    break

    def _links(self, arrival: _Person) -> list[tuple[float, _Person, _Person]]:
        """The known people whom `arrival` could be, each with a cost."""
        still_working()
        [new] = arrival.seen
        links = []
        for known in self._people:
            if (distance := known.distance(new)) < SAME_PERSON:
                shift = known.shift(new)
                links.append((distance + shift / (1 + shift), arrival, known))
        return links

    def _thin(self) -> None:
        for _ in range(sum(len(person.seen) for person in self._people) - self._capacity):
            seen = max((person.seen for person in self._people), key=len)
            frames = np.array([each.sighting.frame for each in seen])
            # The sighting whose loss leaves the smallest gap; of two, the older.
            del seen[1 + int(np.argmin(frames[2:] - frames[:-2])) if len(seen) > 2 else 0]
