"""`evenface.demo`."""

from dataclasses import replace

from evenface.api.scan import scan
from evenface.model.calibration import DEFAULT_RATE
from evenface.model.model import Model
from evenface.reports.scan import check_report_path, reported
from evenface.scanning.results import FileResult
from evenface.scanning.sample import sample_pair
from evenface.support.files import PathLike


def demo(
    *,
    report: PathLike = "evenface-demo.html",
    model: PathLike | Model | None = None,
    false_alarm_rate: float = DEFAULT_RATE,
    device: str | None = None,
    face_model: PathLike | None = None,
) -> list[FileResult]:
    """Scan a genuine sample photo and a forgery made from it on the spot, and write the report."""
    check_report_path(report)
    opened = Model.open(model, device=device)
    pictures = sample_pair(face_model)
    results = scan(
        pictures.values(), model=opened, false_alarm_rate=false_alarm_rate, explain=True, face_model=face_model
    )
    named = (replace(result, path=name) for name, result in zip(pictures, results, strict=True))
    return list(reported(named, opened, report))
