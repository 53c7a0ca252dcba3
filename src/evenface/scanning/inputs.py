"""What to scan: the paths given and a list of more, less those that an earlier output already holds."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from evenface.media.files import media_files
from evenface.scanning.measuring import Source
from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.files import PathLike
from evenface.support.progress import say

Input = PathLike | bytes | Image.Image | np.ndarray
Inputs = Input | Iterable[Input]


def choose_sources(inputs: Inputs, listing: PathLike | None, earlier: "EarlierOutput") -> Iterable[Source]:
    """A list, or an iterator if the inputs are themselves a stream."""
    if earlier.paths:
        say(f"Skipping the {len(earlier.paths):,} files that the earlier output holds.")
    given = each_input(inputs)
    if listing is not None:
        if os.fspath(listing) != "-" and not Path(listing).exists():
            raise EvenfaceError(f"There is no list of files at {os.fspath(listing)}.")
        given = chain(given, listed_paths(listing))
    if not isinstance(given, Sized):
        return filter(earlier.lacks, expand(given))
    sources = list(expand(given))
    if len(given) and not sources:
        raise EvenfaceError("There is nothing to scan.")
    return list(filter(earlier.lacks, sources))


def each_input(inputs: Inputs) -> Iterable[Input]:
    return [inputs] if isinstance(inputs, str | os.PathLike | bytes | Image.Image | np.ndarray) else inputs


def expand(inputs: Iterable[Input]) -> Iterator[Source]:
    """Each folder is replaced by its files. Any other path stays as it was typed, so that callers can match it."""
    for item in inputs:
        if not isinstance(item, str | os.PathLike):
            yield item
        elif not os.path.isdir(item):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
            yield os.fspath(item)
        elif files := list(media_files([item])):
            yield from map(str, files)
        else:
            say(f"There are no photos or videos in {os.fspath(item)}.")


def listed_paths(listing: PathLike) -> Iterator[str]:
    """The paths in a text file, or on standard input for `-`: one a line, read as they are needed."""
    for line in _lines(listing):
        if "\0" in line:
            raise UsageError(f"{os.fspath(listing)} must be text with one path on each line.")
        # Spaces and quotes (Windows' "Copy as path") are dropped, unless they really are part of the name.
        bare = line.strip().strip('"')
        if bare:
            yield line if bare != line and os.path.lexists(line) else bare


@dataclass
class EarlierOutput:
    """What a `scan --json` output holds."""

    paths: set[str] = field(default_factory=set)
    settings: set[tuple[str, float]] = field(default_factory=set)
    """The models and false-alarm rates that it was made with."""

    @classmethod
    def read(cls, output: PathLike) -> "EarlierOutput":
        earlier = cls()
        for number, line in enumerate(_lines(output), 1):
            try:
                result = json.loads(line)
                earlier.paths.add(_key(result["path"]))
                earlier.settings.add((result["model"], result["false_alarm_rate"]))
            except (ValueError, TypeError, KeyError):
                # A run that was killed leaves a line cut short, and that file is scanned again.
                if not '{"path": '.startswith(line.strip()[:9]):
                    raise UsageError(
                        f"Line {number} of {os.fspath(output)} is not from `evenface scan --json`, "
                        "so the scan can't resume from it."
                    ) from None
        return earlier

    def lacks(self, source: Source) -> bool:
        return not (self.paths and isinstance(source, str) and _key(source) in self.paths)

    def check_settings(self, fingerprint: str, rate: float) -> None:
        for earlier_fingerprint, earlier_rate in self.settings - {(fingerprint, rate)}:
            other = "another model" if earlier_fingerprint != fingerprint else f"the rate {earlier_rate}"
            raise UsageError(
                f"The output to resume was made with {other}, so its verdicts would not match the new ones. "
                "Use the same model and false-alarm rate, or start a new output."
            )


def _key(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100  (no look at the disk, for each of a million paths)


def _lines(path: PathLike) -> Iterator[str]:
    standard_input = os.fspath(path) == "-"
    # Not sys.stdin's own buffer: Python aborts at exit if another thread is still waiting in that.
    with open(sys.stdin.fileno(), "rb", closefd=False) if standard_input else Path(path).open("rb") as file:
        # PowerShell's `>` writes UTF-16, and Notepad may add a byte-order mark.
        encoding = json.detect_encoding(file.peek(4)[:4])
        for line in io.TextIOWrapper(file, encoding, errors="surrogateescape"):
            yield line.removesuffix("\n")
