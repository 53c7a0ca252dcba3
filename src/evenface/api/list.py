from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import Any

from evenface.addons.plugins import load_plugins
from evenface.data.layouts import LAYOUTS
from evenface.recipes.loading import load_recipe, recipe_names
from evenface.studies.definition import load_study, study_names
from evenface.support.errors import unknown
from evenface.support.files import PathLike
from evenface.support.registry import Registry

Descriptions = dict[str, str]


def list(kind: str | None = None, *, plugins: Sequence[PathLike] = ()) -> dict[str, Descriptions]:
    """The detectors, add-ons, recipes, studies and layouts, or one `kind` of them: names and descriptions."""
    if kind is not None and kind not in KINDS:
        raise unknown("list", kind, KINDS)
    load_plugins(plugins)
    return {name: describe() for name, describe in KINDS.items() if kind in (None, name)}


def _detectors() -> Descriptions:
    from evenface.detectors.base import DETECTORS  # imports torch

    return _summaries(DETECTORS)


def _addons() -> Descriptions:
    from evenface.addons.base import ADDONS

    return _summaries(ADDONS)


def _recipes() -> Descriptions:
    return {name: load_recipe(name).description for name in recipe_names()}


def _studies() -> Descriptions:
    return {name: load_study(name).description for name in study_names()}


def _summaries(registry: Registry[Any]) -> Descriptions:
    """The first paragraph of each class's docstring."""
    paragraphs = {name: cleandoc(registry[name].__doc__ or "").split("\n\n")[0] for name in registry.names()}
    return {name: " ".join(text.split()).rstrip(".") for name, text in paragraphs.items()}


KINDS: dict[str, Callable[[], Descriptions]] = {
    "detectors": _detectors,
    "add-ons": _addons,
    "recipes": _recipes,
    "studies": _studies,
    "layouts": LAYOUTS.copy,
}
