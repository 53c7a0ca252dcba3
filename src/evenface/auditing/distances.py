"""How far apart faces lie. Always on the wide crop at 256 px, so that models compare."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evenface.auditing.perturbations import Crop
from evenface.layers.signature import averaged_signatures, pair_distances, signatures

SIDE = 256
FACES_AT_ONCE = 4
COLUMNS_AT_ONCE = 4096


@dataclass(frozen=True)
class Distances:
    """Each is N×N."""

    pixels: Tensor
    signatures: Tensor
    averaged: NDArray[np.float32]


class _ColumnStore:
    """Long rows kept on disk by bands of columns: in memory, 2,000 faces would take 2.4 GB."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name, self.rows, self.bands = folder, name, 0, 0

    def _file(self, band: int) -> Path:
        return self.folder / f"{self.name}-{band}"

    def add(self, rows: Tensor) -> None:
        bands = rows.half().split(COLUMNS_AT_ONCE, dim=1)
        for number, band in enumerate(bands):
            with self._file(number).open("ab") as file:
                file.write(band.numpy().tobytes())
        self.rows, self.bands = self.rows + len(rows), len(bands)

    def _read(self) -> Iterator[Tensor]:
        for band in range(self.bands):
            yield torch.from_numpy(np.fromfile(self._file(band), np.float16)).view(self.rows, -1).float()

    def distances(self) -> Tensor:
        squared = torch.zeros(self.rows, self.rows)
        for band in self._read():
            squared += pair_distances(band).square()
        return squared.sqrt()


def face_distances(batches: Iterable[list[Crop]]) -> Distances:
    with TemporaryDirectory(prefix="evenface-") as folder:
        pixels, spectra, averaged = (_ColumnStore(Path(folder), name) for name in ("pixels", "spectra", "averaged"))
        for crops in (
            batch[at : at + FACES_AT_ONCE] for batch in batches for at in range(0, len(batch), FACES_AT_ONCE)
        ):
            small = np.stack([cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for crop in crops])
            levels = torch.from_numpy(small).permute(0, 3, 1, 2).contiguous()
            images = levels / 127.5 - 1
            pixels.add(levels.flatten(1))  # whole numbers, which half precision holds exactly
            spectra.add(signatures(images, seeded=True))
            averaged.add(averaged_signatures(images))
        return Distances(pixels.distances() / 127.5, spectra.distances(), averaged.distances().numpy())
