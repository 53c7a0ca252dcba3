"""`--plugin`, for the commands that only need it to open a model."""

from pathlib import Path


def use_plugins(files: list[Path] | None) -> None:
    if files:  # otherwise torch would be imported before it is needed
        from evenface.addons.plugins import load_plugins

        load_plugins(files)
