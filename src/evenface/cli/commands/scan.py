import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from evenface.cli import options
from evenface.cli.plugins import use_plugins
from evenface.support.errors import UsageError


def command(
    paths: Annotated[list[str] | None, Argument(metavar="PATH...", help="Photos, videos, or folders of them.")] = None,
    json: Annotated[bool, Option("--json", help="Print one line of JSON for each file.")] = False,
    report: options.Report = None,
    explain: Annotated[bool, Option("--explain", help="Add a heatmap of each face to the report.")] = False,
    model: options.ModelFile = None,
    false_alarm_rate: options.FalseAlarmRate = 0.01,
    frames: options.Frames = 32,
    files_from: Annotated[
        Path | None, Option(help="Also scan the paths in this file, one a line. - is standard input.")
    ] = None,
    resume: Annotated[Path | None, Option(help="Skip the files that this earlier --json output holds.")] = None,
    cluster: options.Cluster = None,
    device: options.Device = None,
    precision: options.Precision = "auto",
    face_model: options.FaceModel = None,
    plugins: options.Plugins = None,
) -> None:
    """Give a verdict for each photo or video, and for each face in it."""
    if not paths and files_from is None:
        raise UsageError("Name a photo, a video or a folder to scan, or give --files-from.")
    if explain and report is None:
        raise UsageError("--explain draws its heatmaps in the report. Add --report FILE.html.")
    from evenface.api.scan import scanning
    from evenface.cli.scan_output import print_results
    from evenface.scanning.measuring import ScanSettings

    use_plugins(plugins)
    with scanning(
        paths or (),
        ScanSettings(false_alarm_rate, frames, face_model, explain=explain),
        model=model,
        report=report,
        files_from=files_from,
        resume=resume,
        cluster=cluster,
        device=device,
        precision=precision,
    ) as run:
        if resume is not None and _appending_to_a_cut_line(resume):
            print()
        if not print_results(run.results, run.model, as_json=json):
            raise Exit(1)


def _appending_to_a_cut_line(earlier: Path) -> bool:
    """Whether `>>` would glue the first new result to a line that a killed run left unfinished."""
    try:
        if not os.path.samestat(earlier.stat(), os.fstat(sys.stdout.fileno())):
            return False
        with earlier.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read() != b"\n"
    except OSError:  # it is empty, or standard output is no file
        return False
