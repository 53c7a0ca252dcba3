from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import evenface
from evenface.cli.options import Device, FaceModel, Overrides, Plugins
from evenface.support.errors import UsageError
from evenface.support.progress import printable, say

if TYPE_CHECKING:
    from evenface.api.study import StudyResult


def command(
    name: Annotated[str, Argument(help="A built-in study (see `evenface list studies`) or a YAML file.")],
    out: Annotated[Path, Option(help="The folder for runs and results. Studies that share it share their runs.")],
    overrides: Overrides = None,
    data: Annotated[list[Path] | None, Option(help="A manifest. Repeat it for several.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="How many seeds. [default: the study's]")] = None,
    rows: Annotated[list[str] | None, Option("--row", help="Only this row. Repeat it for several.")] = None,
    datasets: Annotated[
        list[str] | None,
        Option("--dataset", metavar="PUBLIC=YOURS", help="Use your dataset in a public one's place: ffpp=mine."),
    ] = None,
    false_alarm_rate: Annotated[
        float | None,
        Option(help="Set each model's threshold for this rate on its validation faces. [default: score 0.5]"),
    ] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Do only part I of N of the runs, from 1/N.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the runs and their cost, and do nothing.")] = False,
    plugins: Plugins = None,
    device: Device = None,
    face_model: FaceModel = None,
) -> None:
    """Run one of the papers' experiments, or your own, to its tables. The same command resumes."""
    if wrong := [pair for pair in datasets or () if "=" not in pair]:
        raise UsageError(f"Write --dataset as PUBLIC=YOURS, such as ffpp=mine, not {wrong[0]!r}.")
    result = evenface.study(
        name,
        data or (),
        out,
        [*(overrides or ()), *([f"seeds={seeds}"] if seeds else ())],
        rows=rows or (),
        datasets=dict(pair.split("=", 1) for pair in datasets or ()),
        false_alarm_rate=false_alarm_rate,
        shard=shard,
        dry_run=dry_run,
        plugins=plugins or (),
        device=device,
        face_model=face_model,
    )
    print(printable(_plan(result) if dry_run else result.markdown))
    if result.folder:
        say(f"Wrote {result.folder / 'index.html'}, with tables and plots beside it.")
    for label, cause in result.failures.items():
        say(f"Failed, {label}: {cause}")
    if result.failures:
        raise Exit(1)


def _plan(result: "StudyResult") -> str:
    width = max((len(run["run"]) for run in result.runs), default=0)
    line = "{run:{width}}  {state:7}  {steps:>9,} steps  {backbone} at {image_size} px  {folder}"
    left = [run for run in result.runs if run["state"] != "trained"]
    steps, passes = (sum(run[cost] for run in left) for cost in ("steps", "image_passes"))
    return "\n".join(
        [
            *(line.format(width=width, **run) for run in result.runs),
            *(f"Left empty: {reason}" for reason in result.missing),
            f"To train: {len(left):,} of {len(result.runs):,} runs, about {steps:,} steps and {passes:,} image passes.",
        ]
    )
