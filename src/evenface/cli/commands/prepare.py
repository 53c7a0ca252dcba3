from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from evenface.cli.options import Cluster, FaceModel, Frames
from evenface.support.progress import printable, say

SKIPPED_SHOWN = 5


def command(
    source: Annotated[Path, Argument(help="A downloaded dataset, a folder with real/ and fake/, or a manifest.")],
    out: Annotated[Path, Argument(help="The folder for the crops and manifest.csv.")],
    layout: Annotated[str | None, Option(help="Read only this layout; `evenface list` names them.")] = None,
    compression: Annotated[list[str] | None, Option(help="raw, c23 or c40. [default: all that are present]")] = None,
    methods: Annotated[list[str] | None, Option(help="Keep only these fakes, such as Deepfakes,FaceSwap.")] = None,
    frames: Frames = 32,
    align: Annotated[
        bool | None,
        Option(
            "--align/--no-align",
            help="Search for the face in every picture, or take each as a finished crop. [default: by layout]",
            show_default=False,
        ),
    ] = None,
    face_model: FaceModel = None,
    workers: Annotated[int | None, Option(min=1, help="Files to work on at once. [default: one a core]")] = None,
    cluster: Cluster = None,
) -> None:
    """Turn a dataset into aligned face crops and a manifest. The same command resumes."""
    from evenface.api.prepare import prepare

    done = prepare(
        source,
        out,
        layout=layout,
        compression=compression or (),
        methods=methods or (),
        frames=frames,
        align=align,
        face_model=face_model,
        workers=workers,
        cluster=cluster,
    )
    for row in done.skipped.head(SKIPPED_SHOWN).itertuples():
        say(f"Skipped {row.path}: {row.reason}")
    if len(done.skipped):
        say(f"{done.manifest.with_name('skipped.csv')} lists the skipped files: {len(done.skipped):,} in all.")
    print(printable(f"{done.manifest}: {done.faces:,} faces from {done.files:,} files"))
    counts = done.counts.reindex(columns=["real", "fake"], fill_value=0)
    for split in ("train", "val", "test", ""):
        if split in counts.index:
            print(f"  {split or 'no split':<8} {counts['real'][split]:>9,} real {counts['fake'][split]:>9,} fake")
    if done.failed:
        raise Exit(1)
