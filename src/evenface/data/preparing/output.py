"""The folder that `prepare` writes: whose it is, and with which settings."""

import json
from pathlib import Path
from typing import Any

from evenface.data.layouts.download import SETTINGS_FILE
from evenface.support.errors import EvenfaceError, UsageError
from evenface.support.files import write_text

MANIFEST, SKIPPED = "manifest.csv", "skipped.csv"


def check_folder(folder: Path, source: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder whose files this run would overwrite, or mix its own with."""
    source, folder = source.resolve(), folder.resolve()
    if folder in (source, source.parent if source.name in (MANIFEST, SKIPPED) else None):
        raise UsageError(f"Writing to {folder} would overwrite the input. Choose another folder.")
    if not (folder / SETTINGS_FILE).exists():
        if foreign := [name for name in (MANIFEST, SKIPPED) if (folder / name).exists()]:
            raise UsageError(f"{folder} has a {foreign[0]} that `prepare` did not write. Choose another folder.")
        if source.is_dir() and folder.is_relative_to(source) and any(folder.glob("[!.]*")):
            raise UsageError(f"{folder} is part of the input. Choose a new or empty folder.")
        return
    if not (folder / "crops").exists() and not (folder / MANIFEST).exists():  # nothing was made, so nothing can mix
        return
    try:
        earlier = dict(json.loads((folder / SETTINGS_FILE).read_bytes()))
    except (ValueError, TypeError):
        raise EvenfaceError(f"{folder / SETTINGS_FILE} is damaged. Choose another folder.") from None
    if not Path(earlier.get("source", source)).exists():  # the dataset has been moved
        del earlier["source"]
    if changed := [
        f"{name} was {json.dumps(earlier[name])}, and is now {json.dumps(value)}"
        for name, value in settings.items()
        if earlier.get(name, value) != value
    ]:
        raise UsageError(
            f"{folder} was prepared with other settings: {'; '.join(changed)}. Repeat those, or choose another folder."
        )


def claim_folder(folder: Path, settings: dict[str, Any]) -> None:
    """Record the settings, and clear what a killed run was writing. The caller holds the folder's lock."""
    write_text(folder / SETTINGS_FILE, json.dumps(settings, indent=2) + "\n")
    for kind in ("crops", "masks"):
        for leftover in folder.glob(f"{kind}/??/.*.partial.png"):
            leftover.unlink()
