"""`evenface.scan`."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evenface.model.calibration import DEFAULT_RATE
from evenface.scanning.inputs import EarlierOutput, Inputs, choose_sources
from evenface.scanning.measuring import ScanSettings, find_ahead
from evenface.scanning.results import FileResult
from evenface.scanning.scanner import WorkerModel, scan_here, scan_on_cluster
from evenface.support.files import PathLike
from evenface.support.progress import track

if TYPE_CHECKING:
    from evenface.model.model import Model


def scan(
    paths: Inputs = (),
    *,
    model: "PathLike | Model | None" = None,
    false_alarm_rate: float = DEFAULT_RATE,
    frames: int = 32,
    report: PathLike | None = None,
    explain: bool = False,
    files_from: PathLike | None = None,
    resume: PathLike | None = None,
    cluster: str | None = None,
    device: str | None = None,
    precision: str = "auto",
    face_model: PathLike | None = None,
) -> list[FileResult]:
    """A result for each file, PIL image or RGB array, in input order. A folder's files are sorted by path.

    A file that can't be read gets a result that says why. `scanning` gives the results one by one instead.
    """
    with scanning(
        paths,
        ScanSettings(false_alarm_rate, frames, face_model, explain=explain),
        model=model,
        report=report,
        files_from=files_from,
        resume=resume,
        cluster=cluster,
        device=device,
        precision=precision,
    ) as run:
        return list(run.results)


@dataclass(frozen=True)
class Scan:
    model: "Model"
    results: Iterator[FileResult]


@contextmanager
def scanning(
    paths: Inputs = (),
    settings: ScanSettings | None = None,
    *,
    model: "PathLike | Model | None" = None,
    report: PathLike | None = None,
    files_from: PathLike | None = None,
    resume: PathLike | None = None,
    cluster: str | None = None,
    device: str | None = None,
    precision: str = "auto",
) -> Iterator[Scan]:
    """A running scan, whose memory doesn't grow with the number of files. The report follows the last result."""
    settings = settings or ScanSettings()
    if report is not None:
        from evenface.reports.scan import check_report_path

        check_report_path(report)
        settings = replace(settings, pictures=True)
    earlier = EarlierOutput() if resume is None else EarlierOutput.read(resume)
    sources = choose_sources(paths, files_from, earlier)
    with ExitStack() as stack:
        found = None if cluster else stack.enter_context(find_ahead(sources, settings))
        from evenface.model.model import Model  # only now: the first files are decoded while torch is imported

        opened = Model.open(model, device=None if cluster else device, precision=precision)
        opened.calibration.check_rate(settings.false_alarm_rate)
        earlier.check_settings(opened.fingerprint, settings.false_alarm_rate)
        if found:
            opened.score([])  # builds the network, also while they are decoded
            results = scan_here(found, opened, settings)
        else:
            remote = WorkerModel.like(opened, device)
            results = stack.enter_context(closing(scan_on_cluster(sources, remote, settings, str(cluster))))
        results = track(results, "Scanning", len(sources) if isinstance(sources, list) else None)
        if report is not None:
            from evenface.reports.scan import reported

            results = reported(results, opened, report)
        yield Scan(opened, results)
