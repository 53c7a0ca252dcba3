"""The last step of a scan, and the same scan spread over a cluster's workers."""

import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from evenface.media.files import VIDEO_SUFFIXES
from evenface.scanning.measuring import Found, Measured, ScanSettings, Source, find, measure, measure_all
from evenface.scanning.pictures import take_pictures
from evenface.scanning.read_ahead import ReadAhead
from evenface.scanning.results import FileResult
from evenface.scanning.verdicts import judge
from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.pool import ordered_map

if TYPE_CHECKING:
    from evenface.model.model import Model

PHOTOS_PER_TASK = 8

_worker_network = Lock()


def scan_here(found: ReadAhead[Found], model: "Model", settings: ScanSettings) -> Iterator[FileResult]:
    return (conclude(measured, model, settings) for measured in measure_all(found, model))


def conclude(measured: Measured, model: "Model", settings: ScanSettings) -> FileResult:
    result = judge(measured, model.calibration, settings.false_alarm_rate, model.fingerprint)
    if (settings.pictures or settings.explain) and not result.failed:
        return replace(result, pictures=take_pictures(measured, model, explain=settings.explain))
    return result


@dataclass(frozen=True)
class WorkerModel:
    """How a worker comes by the model that the client has."""

    path: Path | None
    """None for the shipped one, wherever the worker's installation has it."""
    fingerprint: str
    device: str | None
    precision: str

    @classmethod
    def like(cls, model: "Model", device: str | None) -> "WorkerModel":
        from evenface.model.file import SHIPPED

        if model.path is None:
            raise UsageError("A cluster's workers read the model from its file. Save it, and name that file.")
        path = None if model.path == SHIPPED else model.path.absolute()
        return cls(path, model.fingerprint, device, model.precision)


def scan_on_cluster(
    sources: Iterable[Source], model: WorkerModel, settings: ScanSettings, address: str
) -> Generator[FileResult]:
    """Workers decode and score, so only paths and results travel. They need the files at the same paths."""
    if settings.face_model:
        settings = replace(settings, face_model=Path(settings.face_model).absolute())
    work = partial(_scan_task, folder=str(Path.cwd()), wanted=model, settings=settings)
    for results in ordered_map(work, _tasks(sources), cluster=address):
        yield from results


def _tasks(sources: Iterable[Source]) -> Iterator[list[Source]]:
    task: list[Source] = []
    for source in sources:
        task.append(source)
        is_video = isinstance(source, str) and Path(source).suffix.lower() in VIDEO_SUFFIXES
        if is_video or len(task) == PHOTOS_PER_TASK:
            yield task
            task = []
    if task:
        yield task


def _scan_task(sources: list[Source], folder: str, wanted: WorkerModel, settings: ScanSettings) -> list[FileResult]:
    located = [os.path.join(folder, s) if isinstance(s, str) else s for s in sources]  # noqa: PTH118
    found = [find(source, settings) for source in located]
    with _worker_network:  # a worker's threads decode side by side and take turns at its one model
        model = _open_on_worker(wanted)
        results = [conclude(measured, model, settings) for measured in measure(found, model)]
    return [
        replace(result, path=source) if isinstance(source, str) else result
        for source, result in zip(sources, results, strict=True)
    ]


@lru_cache(maxsize=1)
def _open_on_worker(wanted: WorkerModel) -> "Model":
    from evenface.model.model import Model

    model = Model.open(wanted.path, device=wanted.device, precision=wanted.precision)
    if model.fingerprint != wanted.fingerprint:
        raise EvenfaceError(
            f"A worker's copy of {wanted.path or 'the shipped model'} differs from the one here. "
            "Give every worker the same model file and version of evenface."
        )
    return model
