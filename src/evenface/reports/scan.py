"""The scan's report: a card for each file, with its faces and their scores over time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evenface.reports.page import data_uri, render_page
from evenface.scanning import wording
from evenface.scanning.results import Box, FaceResult, FileResult
from evenface.scanning.verdicts import score_of
from evenface.support.errors import UsageError
from evenface.support.files import PathLike, check_output, write_text
from evenface.support.progress import printable, say

if TYPE_CHECKING:
    from evenface.model.model import Model

CARDS_PER_OUTCOME = 200
"""Keeps the page, and the scan's memory, bounded."""


def check_report_path(path: PathLike) -> None:
    """Refuse, before the scan, a report that couldn't be written or that would replace something else."""
    path = Path(path)
    check_output(path, ())
    # Also catches `--report *.jpg`, where the shell makes the first photo the report.
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"The report would replace {path}, which is not an HTML file. Choose another name.")


def reported(results: Iterable[FileResult], model: "Model", target: PathLike) -> Iterator[FileResult]:
    """Pass the results on, and write their report after the last."""
    counts: Counter[str] = Counter()
    shown = []
    for result in results:
        counts[result.outcome] += 1
        if counts[result.outcome] <= CARDS_PER_OUTCOME:
            shown.append(result)
        yield result
    write_text(target, scan_report(shown, counts, model))
    say(f"Wrote the report to {target}.")


def scan_report(results: list[FileResult], counts: Counter[str], model: "Model") -> str:
    """The page for `results`, which are all or some of the files that `counts` counts by outcome."""
    order = list(wording.OUTCOMES)
    return render_page(
        "scan.html",
        results=sorted(results, key=lambda result: order.index(result.outcome)),
        counts=counts,
        model=model,
        wording=wording,
        printable=printable,
        jpeg=partial(data_uri, media_type="image/jpeg"),
        boxes_in=_boxes_in,
        frame_caption=_frame_caption,
        plot=partial(_plot, model=model),
    )


def _boxes_in(result: FileResult, frame: int) -> Iterator[tuple[int, FaceResult, Box]]:
    for number, face in enumerate(result.faces, 1):
        boxes = [moment.box for moment in face.timeline if moment.frame == frame] if face.timeline else [face.box]
        yield from ((number, face, box) for box in boxes)


def _frame_caption(result: FileResult, frame: int) -> str:
    time = next((m.time for face in result.faces for m in face.timeline if m.frame == frame), None)
    return f"Frame {frame:,}" + ("" if time is None else f", at {time:.1f} s")


@dataclass(frozen=True)
class Plot:
    """A face's score over time, with both axes from 0 to 1."""

    points: list[tuple[float, float]]
    threshold: float | None
    start: str
    end: str


def _plot(face: FaceResult, result: FileResult, model: "Model") -> Plot:
    # All of a video's faces share one axis.
    moments = [moment for other in result.faces for moment in other.timeline]
    timed = all(moment.time is not None for moment in moments)
    positions = {moment.frame: (moment.time or 0.0) if timed else moment.frame for moment in moments}
    first, last = min(positions.values()), max(positions.values())
    rate = result.false_alarm_rate / max(1, len(result.judged_faces))
    label = "{:.1f} s" if timed else "frame {:,}"
    return Plot(
        [((positions[moment.frame] - first) / (last - first or 1), moment.score) for moment in face.timeline],
        score_of(model.calibration.threshold(rate)) if model.calibration.resolves(rate) else None,
        label.format(first),
        label.format(last),
    )
