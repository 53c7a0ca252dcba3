"""A scan's results on standard output, for a person or as JSON lines."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from evenface.scanning import wording
from evenface.scanning.results import FileResult
from evenface.support.progress import clear_progress, printable

if TYPE_CHECKING:
    from evenface.model.model import Model

COLOURS = {"suspect": "red", "inconclusive": "yellow", "unreadable": "yellow", "too_large": "yellow"}
"""`no_sign` gets none: green would read as "authentic"."""


def print_results(results: Iterable[FileResult], model: "Model", *, as_json: bool) -> bool:
    """Print each result as it comes. False if any file could not be scanned."""
    counts: Counter[str] = Counter()
    all_read = True
    for result in results:
        counts[result.outcome] += 1
        all_read &= not result.failed
        clear_progress()
        if as_json:
            print(result.to_json(), flush=True)
        else:
            typer.echo(_describe(result, len(model.calibration)))
    if not as_json:
        if counts.total() > 1:
            typer.echo(wording.tally(counts))
        if counts["no_sign"]:
            typer.echo(_plain(wording.catch_rate(model.figures)))
    return all_read


def _describe(result: FileResult, calibration_faces: int) -> str:
    verdict = typer.style(wording.headline(result), fg=COLOURS.get(result.outcome), bold=True)
    figures = "" if result.p_value is None else f" (score {result.score:.2f}, p = {result.p_value:.2g})"
    lines = [wording.meaning(result, calibration_faces)]
    if len(result.faces) > 1:
        lines += [
            f"Face {number} at x {face.box[0]}, y {face.box[1]}: {wording.face_words(face, result)}, "
            f"score {face.score:.2f}"
            for number, face in enumerate(result.faces, 1)
        ]
    if result.verdict == "no_sign":
        lines.append(wording.unchecked(result))
    lines += [f"Warning: {warning}" for warning in result.warnings]
    return f"{_plain(str(result.path))}: {verdict}{figures}\n" + "".join(f"  {_plain(x)}\n" for x in lines)


def _plain(text: str) -> str:
    """One line that can't drive the terminal, in characters that standard output can carry."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).replace("\n", r"\n").encode(encoding, "backslashreplace").decode(encoding)
