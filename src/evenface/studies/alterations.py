"""The altered copies of a test set that a table may ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evenface.auditing.attack import EPSILON
from evenface.auditing.perturbations import ALTERATIONS, Crop
from evenface.auditing.wording import alteration
from evenface.support.errors import unknown

EDITS = {alter.__name__: alter for alter in ALTERATIONS}


@dataclass(frozen=True)
class Alteration:
    kind: str
    level: float = 0

    @property
    def edit(self) -> Callable[[Crop], Crop] | None:
        """None if the crop stays as it is: the attack changes the network's input."""
        return (lambda crop: EDITS[self.kind](crop, self.level)) if self.kind in EDITS else None

    def __str__(self) -> str:
        return "clean" if self.kind == "clean" else alteration(self.kind, self.level)


CLEAN, ATTACK = Alteration("clean"), Alteration("pgd", round(255 * EPSILON))


def expand_alterations(names: Sequence[str]) -> Sequence[Alteration | None]:
    """`jpeg` is all five levels and `jpeg 20` one of them. The clean sample comes first."""
    known = {"pgd": [ATTACK]}
    for kind, alter in EDITS.items():
        known[kind] = [Alteration(kind, level) for level in ALTERATIONS[alter]]
        known |= {f"{kind} {each.level:g}": [each] for each in known[kind]}
    if absent := [name for name in names if name not in known]:
        raise unknown("alteration", absent[0], known)
    return [CLEAN, *dict.fromkeys(each for name in names for each in known[name])] if names else [None]
