"""Detect forged faces in photos and videos without accusing real people."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evenface.api.calibrate import calibrate
    from evenface.api.demo import demo
    from evenface.api.download import download
    from evenface.api.evaluate import evaluate
    from evenface.api.export import export
    from evenface.api.list import list
    from evenface.api.load import load
    from evenface.api.prepare import prepare
    from evenface.api.scan import scan
    from evenface.api.serve import serve
    from evenface.api.study import study
    from evenface.api.train import train

__all__ = [
    "calibrate",
    "demo",
    "download",
    "evaluate",
    "export",
    "list",
    "load",
    "prepare",
    "scan",
    "serve",
    "study",
    "train",
]


def __getattr__(name: str) -> Any:
    # Imported on first use: torch alone takes seconds.
    if name in __all__:
        return getattr(import_module(f"evenface.api.{name}"), name)
    raise AttributeError(f"module 'evenface' has no attribute {name!r}")
