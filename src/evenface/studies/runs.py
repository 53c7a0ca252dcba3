"""A study's training runs. Equal ones have the same folder, whichever table or study asks for them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from evenface.addons.assembly import chosen_addons
from evenface.addons.base import ADDONS
from evenface.detectors.base import DETECTORS
from evenface.media.files import VIDEO_SUFFIXES
from evenface.model.model import model_path
from evenface.recipes.loading import check_settings, load_recipe
from evenface.recipes.settings import Options, Recipe
from evenface.studies.selection import Selection
from evenface.support.files import file_sha256
from evenface.training.run_folder import FREE_TO_CHANGE, RunFolder

FRAMES = 32
"""What training takes from a video that wasn't prepared."""


def applicable(recipe: Recipe, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The overrides that concern this recipe. Setting SAM's radius must not give SAM to the baseline."""
    parts = {key: key.split(".") for key in overrides}
    inner = {
        key: path for key, path in parts.items() if len(path) > {"network": 1, "addons": 2}.get(path[0], len(path))
    }
    # The others may bring a detector or an add-on in.
    recipe = load_recipe(recipe, {key: value for key, value in overrides.items() if key not in inner})
    present = {
        "addons": {addon.name for addon, _ in chosen_addons(recipe)},
        "network": set(DETECTORS[recipe.detector].Settings.model_fields),
    }
    absent = {key for key, (section, name, *_) in inner.items() if name not in present[section]}
    return {key: value for key, value in overrides.items() if key not in absent}


def canonical(recipe: Recipe) -> Recipe:
    """The recipe without the settings that only repeat a default, so that equal recipes read the same."""

    def changed(settings: Options) -> dict[str, Any]:
        return settings.model_dump(mode="json", exclude_defaults=True, by_alias=True)

    network = changed(check_settings(DETECTORS[recipe.detector].Settings, recipe.network, "network"))
    addons = {addon.name: changed(settings) for addon, settings in chosen_addons(recipe)}
    return load_recipe(recipe.model_copy(update={"network": network, "addons": addons, "fair": False}))


@dataclass(frozen=True, eq=False)
class Run:
    recipe: Recipe
    data: Selection
    plugins: Mapping[str, str]
    folder: Path
    first_phase: "Run | None" = None

    @classmethod
    def of(
        cls, recipe: Recipe, data: Selection, plugins: Mapping[str, str], out: Path, first_phase: "Run | None" = None
    ) -> "Run":
        methods: list[type] = [DETECTORS[recipe.detector], *(ADDONS[name] for name in recipe.addons)]
        if all(method.__module__.startswith("evenface.") for method in methods):
            plugins = {}  # so that a user's own row doesn't make the others run again
        identity = recipe.model_dump(mode="json", exclude_defaults=True, exclude=FREE_TO_CHANGE)
        init = recipe.init and file_sha256(model_path(recipe.init))
        if first_phase:
            init = first_phase.folder.name
            recipe = recipe.model_copy(update={"init": str(first_phase.model.absolute())})
        digest = hashlib.sha256(json.dumps([identity, data.digest, dict(plugins), init], sort_keys=True).encode())
        return cls(recipe, data, plugins, out / "runs" / f"seed{recipe.seed}-{digest.hexdigest()[:12]}", first_phase)

    @property
    def model(self) -> Path:
        return RunFolder(self.folder).model

    @property
    def failure(self) -> Path:
        """A file, so that every shard's tables can tell of it."""
        return self.folder / "failure.txt"

    @property
    def state(self) -> str:
        files = {"failed": self.failure, "trained": self.model, "started": RunFolder(self.folder).checkpoint}
        return next((state for state, file in files.items() if file.exists()), "new")

    @property
    def phases(self) -> list["Run"]:
        return [self.first_phase, self] if self.first_phase else [self]

    @cached_property
    def steps(self) -> int:
        """Of all phases. Only roughly known where a recipe counts epochs."""
        paths = self.data.rows["path"][self.data.rows["split"] != "val"]
        faces = len(paths) + (FRAMES - 1) * int(paths.str.lower().str.endswith(tuple(VIDEO_SUFFIXES)).sum())
        recipes = (phase.recipe for phase in self.phases)
        return sum(recipe.steps or max(1, round(recipe.epochs * faces / recipe.batch_size)) for recipe in recipes)

    @property
    def passes(self) -> int:
        """Images through the network and back."""
        return self.steps * self.recipe.batch_size * (2 if "sam" in self.recipe.addons else 1)
