"""The fairness paper's Figure 2: does a fake lie nearer to its target than the target does to the donor?"""

import cv2
import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from evenface.auditing.distances import SIDE
from evenface.data.faceset import read_crop
from evenface.layers.signature import averaged_signatures, signatures
from evenface.studies.passes import Arrays, Bench, kept
from evenface.studies.plan import Grid, Plan
from evenface.studies.selection import Missing, Selection
from evenface.studies.sheet import Cell, Column, Quantity, Sheet
from evenface.support.progress import track

SPACES = {
    "pixels": lambda images: signatures(images, ()),
    "power spectrum": lambda images: torch.fft.fft2(images, norm="ortho").abs().square().flatten(1),
    "signature": signatures,
    "averaged signature": averaged_signatures,
}
QUANTITIES = {
    "fake_target": Quantity("Fake to target", 1),
    "target_donor": Quantity("Target to donor", 1),
    "target_target": Quantity("Target to itself", 1),
    "fake_nearer": Quantity("Fake is nearer %", 1),
}


def find_triplets(faces: pd.DataFrame, limit: int) -> list[tuple[int, int, int]]:
    """Positions of a fake, its target at the nearest frame, and its donor, drawn at random."""
    faces = faces.reset_index(drop=True)
    genuine = faces[faces["label"] == 0]
    videos, people = (
        {name: genuine.index[at] for name, at in genuine.groupby(column).indices.items() if name}
        for column in ("video", "identity")
    )
    # FaceForensics++ names a fake after its target and its donor.
    donors = faces["video"].str.extract(r"\d_(\d+)$")[0]
    if "donor" in faces:
        donors = faces["donor"].mask(faces["donor"] == "", donors)
    frames, rng, triplets = faces["frame"].to_numpy(), np.random.default_rng(0), []
    for fake in rng.permutation(np.flatnonzero(faces["label"] == 1)):
        targets, donor = videos.get(faces["source"][fake]), people.get(donors[fake], videos.get(donors[fake]))
        if targets is not None and donor is not None:
            target = targets[np.abs(frames[targets] - frames[fake]).argmin()]
            triplets.append((int(fake), int(target), int(rng.choice(donor))))
        if len(triplets) == limit:
            break
    return triplets


def triplet_distances(fake: NDArray, target: NDArray, donor: NDArray) -> NDArray[np.float64]:
    """For each space, from the target to the fake, to the donor, and to itself under another shuffle."""
    small = [cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for crop in (target, fake, donor, target)]
    images = torch.from_numpy(np.stack(small)).permute(0, 3, 1, 2).contiguous() / 127.5 - 1
    points = (space(images) for space in SPACES.values())
    return np.array([(rows[1:] - rows[0]).double().norm(dim=1).tolist() for rows in points])


def _distances(bench: Bench, chosen: Selection) -> NDArray[np.float64]:
    """Triplets × spaces × the three distances."""
    faces = bench.population(chosen).table
    if not (triplets := find_triplets(faces, bench.scale.triplets)):
        raise Missing("No fake has both its `source` video and its `donor` among the genuine rows.")

    def measure() -> Arrays:
        paths = faces["path"].tolist()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            each = track(triplets, f"{chosen.name}'s triplets", len(triplets))
            return {"distances": np.stack([triplet_distances(*(read_crop(paths[at]) for at in t)) for t in each])}

    return kept(bench.folder / f"triplets-{chosen.digest}-{len(triplets)}.npz", measure)["distances"]


def triplet_sheet(plan: Plan, grid: Grid, bench: Bench) -> Sheet:
    lines: dict[str, list[Cell]] = {space: [] for space in SPACES}
    protocol = [
        f"Euclidean distances between aligned crops at {SIDE} px in [−1, 1]: the mean ± standard deviation over "
        "triplets. The target is the original's nearest frame.",
        "A signature's patch order is random, so a face lies some way from itself: that much of a distance is noise.",
    ]
    for name in grid.columns:
        try:
            distances = _distances(bench, chosen := plan.data.whole(name))
        except Missing as reason:
            protocol.append(f"Empty under {name}: {reason}")
            for cells in lines.values():
                cells += [Cell(gap="no data") for _ in QUANTITIES]
            continue
        protocol.append(f"{len(distances):,} triplets of {chosen}.")
        for cells, (fake, donor, itself) in zip(lines.values(), distances.transpose(1, 2, 0), strict=True):
            cells += [Cell(d.tolist()) for d in (fake, donor, itself)] + [Cell([100 * float((fake < donor).mean())])]
    columns = [Column(name, key, quantity) for name in grid.columns for key, quantity in QUANTITIES.items()]
    sheet = Sheet(grid.name, grid.table.title, columns, lines, protocol)
    if grid.table.published:
        sheet.add_published(grid.table.published, grid.table.named_columns, list(QUANTITIES), [])
    return sheet
